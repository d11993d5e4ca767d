"""The tree of labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from harte_core.errors import HarteError

Severity = Literal["low", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class Label:
    """One node. `key` is what results carry, and `name` is what people read."""

    key: str
    name: str
    parent: str | None = None
    severity: Severity = "high"


class Taxonomy:
    """Labels in the order of a model's outputs, each after its parent."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self.labels = tuple(labels)
        self.keys = tuple(label.key for label in labels)
        self.index = {key: i for i, key in enumerate(self.keys)}
        self._lineages: dict[str, tuple[str, ...]] = {}
        for label in labels:
            if label.key in self._lineages:
                raise HarteError(f"the taxonomy lists {label.key!r} twice")
            if label.parent is not None and label.parent not in self._lineages:
                raise HarteError(f"the taxonomy lists {label.key!r} before its parent")
            above = () if label.parent is None else self._lineages[label.parent]
            self._lineages[label.key] = (*above, label.key)
        parents = {label.parent for label in labels}
        self.roots = [i for i, label in enumerate(labels) if label.parent is None]
        self.leaves = [i for i, label in enumerate(labels) if label.key not in parents]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, key: str) -> Label:
        return self.labels[self.index[key]]

    def lineage(self, key: str) -> tuple[str, ...]:
        """The path from a top-level label down to `key`, both included."""
        return self._lineages[key]

    def encode(self, label_sets: Sequence[Iterable[str]]) -> NDArray[np.bool_]:
        """One row a set, true at each of its labels and their ancestors."""
        rows = np.zeros((len(label_sets), len(self)), dtype=np.bool_)
        for row, keys in zip(rows, label_sets, strict=True):
            row[[self.index[node] for key in keys for node in self.lineage(key)]] = True
        return rows

    def severity(self, keys: Iterable[str]) -> Severity:
        """The gravest severity among `keys`."""
        return max((self[key].severity for key in keys), key=SEVERITIES.index, default="low")
