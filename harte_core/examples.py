"""Labelled texts, for training and for measuring."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from harte_core.errors import HarteError
from harte_core.taxonomy import Taxonomy


@dataclass(frozen=True)
class Example:
    """A text, the events that it states, and those that it denies or reports as lifted."""

    text: str
    labels: tuple[str, ...] = ()
    negated: tuple[str, ...] = ()


def check_examples(examples: Sequence[Example], taxonomy: Taxonomy) -> None:
    """Raise `HarteError` if there are no examples, or if any has a label that `taxonomy` lacks."""
    if not examples:
        raise HarteError("there are no labelled rows")
    used = (key for example in examples for key in (*example.labels, *example.negated))
    unknown = Counter(key for key in used if key not in taxonomy.index)
    if unknown:
        listed = ", ".join(f"{key!r} ({rows} rows)" for key, rows in unknown.most_common(10))
        raise HarteError(f"labels that are not in the taxonomy: {listed}")
