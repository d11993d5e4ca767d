"""The tree of labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harte_core.choices import SEVERITIES, Severity
from harte_core.errors import HarteError
from harte_core.text import normalise

PATH_SEPARATOR = "##"


@dataclass(frozen=True)
class Label:
    """One node. `key` is what results carry, and `name` is what people read."""

    key: str
    name: str
    parent: str | None = None
    severity: Severity = "high"
    stands_alone: bool = False  # it has children, and yet may be given without any of them


def path_labels(path: str) -> list[Label]:
    """The nodes along `父##子`. A node's key is its whole path, because names may repeat."""
    names = [name.strip() for name in path.split(PATH_SEPARATOR)]
    if not all(names):
        raise HarteError(f"the label {path!r} has an empty part")
    keys = [PATH_SEPARATOR.join(names[: depth + 1]) for depth in range(len(names))]
    return list(map(Label, keys, names, [None, *keys]))


class Taxonomy:
    """Labels in the order of a model's outputs, each after its parent."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self.labels = tuple(labels)
        self.keys = tuple(label.key for label in labels)
        self.index = {key: i for i, key in enumerate(self.keys)}
        self._lineages: dict[str, tuple[str, ...]] = {}
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for label in labels:
            if label.key in self._lineages:
                raise HarteError(f"the taxonomy lists {label.key!r} twice")
            if label.parent is not None and label.parent not in self._lineages:
                raise HarteError(f"the taxonomy lists {label.key!r} before its parent")
            above = () if label.parent is None else self._lineages[label.parent]
            lineage = self._lineages[label.key] = (*above, label.key)
            for path in (lineage, [self[key].name for key in lineage]):
                for spelling in (path[-1], PATH_SEPARATOR.join(path)):
                    self._spellings[_folded(spelling)].add(label.key)
        parents = {label.parent for label in labels}
        self.roots = [i for i, label in enumerate(labels) if label.parent is None]
        # What an item can be labelled with.
        self.targets = [
            i for i, label in enumerate(labels) if label.stands_alone or label.key not in parents
        ]
        # [i, j] is true where j is i or one of its ancestors.
        self.ancestry = self.encode([[key] for key in self.keys])
        self.critical = np.array([label.severity == "critical" for label in labels], np.bool_)
        self.critical_targets = self.critical[self.targets]

    @classmethod
    def from_paths(cls, paths: Iterable[str]) -> "Taxonomy":
        """The smallest tree that holds these labels, each a plain name or `父##子`."""
        return cls(list(dict.fromkeys(label for path in paths for label in path_labels(path))))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, key: str) -> Label:
        return self.labels[self.index[key]]

    def find(self, written: str) -> set[str]:
        """The keys that a key, a name or a path of either can mean."""
        return {written} if written in self.index else self._spellings.get(_folded(written), set())

    def lineage(self, key: str) -> tuple[str, ...]:
        """The path from a top-level label down to `key`, both included."""
        return self._lineages[key]

    def finest(self, keys: Sequence[str]) -> tuple[str, ...]:
        """`keys` without those that are ancestors of others."""
        above = {node for key in keys for node in self.lineage(key)[:-1]}
        return tuple(key for key in dict.fromkeys(keys) if key not in above)

    def allowing(self, keys: Iterable[str]) -> "Taxonomy":
        """The same tree, in which any of `keys` may be given by itself."""
        inner = set(keys) & {label.parent for label in self.labels}
        return Taxonomy(
            [replace(n, stands_alone=True) if n.key in inner else n for n in self.labels]
        )

    def encode(self, label_sets: Sequence[Iterable[str]]) -> NDArray[np.bool_]:
        """One row a set, true at each of its labels and their ancestors."""
        rows = np.zeros((len(label_sets), len(self)), dtype=np.bool_)
        for row, keys in zip(rows, label_sets, strict=True):
            row[[self.index[node] for key in keys for node in self.lineage(key)]] = True
        return rows

    def severity(self, keys: Iterable[str]) -> Severity:
        """The gravest severity among `keys`."""
        return max((self[key].severity for key in keys), key=SEVERITIES.index, default="low")


def _folded(spelling: str) -> str:
    return normalise(spelling).replace(" ", "")
