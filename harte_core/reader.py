"""What the network makes of each passage of a text."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harte_core.bundle import Bundle
from harte_core.choices import Mode
from harte_core.passages import Chooser, Passage
from harte_core.reversals import reversed_labels
from harte_core.runtime import Output, Runtime
from harte_core.thresholds import Scores


class Reading(NamedTuple):
    """One passage. Every field but `text` has one value a label."""

    text: str  # normalised
    probabilities: Scores  # before calibration
    margins: Scores  # the gate's, less what rests on a denial
    denials: NDArray[np.float32]
    sentences: list[str]  # the one that speaks most for the label


class Readings(NamedTuple):
    """Of one text's `Passages`."""

    windows: list[Reading]
    alone: list[Reading]
    guesses: list[Scores]


class Reader:
    def __init__(self, bundle: Bundle, runtime: Runtime) -> None:
        self._runtime, self._chooser = runtime, Chooser(bundle)
        self._gate, self._shape = bundle.gate, bundle.shape
        taxonomy = self._taxonomy = bundle.taxonomy
        self._target_ancestry = taxonomy.ancestry[taxonomy.targets]
        # The critical labels, with their ancestors.
        self.critical = np.asarray(self._target_ancestry[taxonomy.critical_targets].any(0))

    def read(self, texts: Sequence[str], mode: Mode) -> list[Readings]:
        chosen = self._chooser.choose(texts, mode)
        readings = iter(self.run([p for text in chosen for p in (*text.windows, *text.alone)]))
        return [
            Readings(
                list(islice(readings, len(text.windows))),
                list(islice(readings, len(text.alone))),
                [self._by_label(guess) for guess in text.guesses],
            )
            for text in chosen
        ]

    def run(self, passages: list[Passage]) -> list[Reading]:
        outputs = self._runtime.run([passage.tokens.ids for passage in passages])
        return [
            Reading(
                p.text,
                self._unreversed(output.probabilities, p.text),
                self._by_label(self._undenied(p.margins, output.denials)),
                output.denials,
                [p.sentences[at].original for at in self._strongest(p, output)],
            )
            for p, output in zip(passages, outputs, strict=True)
        ]

    def _unreversed(self, probabilities: NDArray[np.float32], text: str) -> Scores:
        index, ancestry = self._taxonomy.index, self._taxonomy.ancestry
        ruled_out = [index[key] for key in reversed_labels(text) if key in index]
        return np.where(ancestry[:, ruled_out].any(1), 0, probabilities.astype(np.float64))

    def _undenied(
        self, margins: NDArray[np.float32], denials: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Keywords cannot tell a denial, so a denied label falls to -1, the margin of absence."""
        return np.asarray(margins[1:] - denials[self._taxonomy.targets] * (margins[1:] + 1).clip(0))

    def _by_label(self, targets: NDArray[np.float32]) -> Scores:
        """A category takes its best label's value."""
        return np.asarray(np.where(self._target_ancestry, targets[:, None], -np.inf).max(0))

    def _strongest(self, passage: Passage, output: Output) -> list[int]:
        if self._shape.pooling == "tokens":
            return [passage.tokens.sentences[at] for at in output.strongest_tokens.tolist()]
        # A network that reads only its first token has not learned to point at the others.
        margins = self._gate.margins([sentence.normal for sentence in passage.sentences])
        return list(np.argmax([self._by_label(row[1:]) for row in margins], axis=0))
