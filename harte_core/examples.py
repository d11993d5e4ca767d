"""Labelled texts, for training and for measuring."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from harte_core.errors import HarteError
from harte_core.taxonomy import Taxonomy


@dataclass(frozen=True)
class Example:
    """A text, the events that it states, and those that it denies or reports as lifted."""

    text: str
    labels: tuple[str, ...] = ()
    negated: tuple[str, ...] = ()


def _pieces(written: str) -> list[str]:
    """Spaces and 、 can part two labels, or belong to one."""
    return re.findall(r"[^\s、]+", written)


def distinct_labels(examples: Sequence[Example]) -> list[str]:
    """As they are written, less those that only list others."""
    used = {label for row in examples for label in (*row.labels, *row.negated)}
    return sorted(n for n in used if len(_pieces(n)) == 1 or not used.issuperset(_pieces(n)))


def resolved(examples: Sequence[Example], taxonomy: Taxonomy) -> list[Example]:
    """`examples` with the keys of their finest labels, however those were written.

    Raises `HarteError` if there are no examples, or if a label is unknown or ambiguous.
    """
    if not examples:
        raise HarteError("there are no labelled rows")

    @cache
    def parted(written: str) -> list[str]:
        listed = not taxonomy.find(written) and any(map(taxonomy.find, _pieces(written)))
        return _pieces(written) if listed else [written]

    cells = (cell for row in examples for cell in (*row.labels, *row.negated))
    used = Counter(label for cell in cells for label in parted(cell))
    meanings = {written: taxonomy.find(written) for written, _ in used.most_common()}
    if unknown := [written for written, keys in meanings.items() if not keys]:
        listed = ", ".join(f"{written!r} ({used[written]} rows)" for written in unknown[:10])
        more = f" and {len(unknown) - 10} more" if len(unknown) > 10 else ""
        raise HarteError(f"labels that are not in the taxonomy: {listed}{more}")
    for written, keys in meanings.items():
        if len(keys) > 1:
            raise HarteError(f"the label {written!r} could be any of {', '.join(sorted(keys))}")

    def finest(labels: tuple[str, ...]) -> tuple[str, ...]:
        return taxonomy.finest([key for c in labels for n in parted(c) for key in meanings[n]])

    return [Example(row.text, finest(row.labels), finest(row.negated)) for row in examples]
