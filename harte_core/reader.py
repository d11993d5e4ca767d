"""Which parts of a text go through the network, and what it makes of each."""

from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harte_core.bundle import Bundle
from harte_core.hearsay import is_hearsay
from harte_core.reversals import reversed_labels
from harte_core.runtime import Output, Runtime
from harte_core.text import Sentence, joined, windows
from harte_core.thresholds import Scores
from harte_core.tokens import Tokens, encode

Mode = Literal["fast", "full"]


class Reading(NamedTuple):
    """One passage. Every field but `text` has one value a label."""

    text: str  # normalised
    probabilities: Scores  # before calibration
    margins: Scores  # the early exit's, less what rests on a denial
    denials: NDArray[np.float32]
    sentences: list[str]  # the one that speaks most for the label


class Readings(NamedTuple):
    """One text."""

    windows: list[Reading]
    # Its neighbours can drown a sentence, so one in which the early exit sees a critical event is
    # also read by itself.
    alone: list[Reading]


class _Passage(NamedTuple):
    sentences: list[Sentence]
    text: str  # normalised
    margins: NDArray[np.float32]  # as `Gate.margins` gives them


class Reader:
    def __init__(self, bundle: Bundle, runtime: Runtime) -> None:
        self._runtime = runtime
        self._gate, self._tokenizer, self._shape = bundle.gate, bundle.tokenizer, bundle.shape
        taxonomy = self._taxonomy = bundle.taxonomy
        self._target_ancestry = taxonomy.ancestry[taxonomy.targets]
        self._critical_targets = np.array(
            [taxonomy.labels[i].severity == "critical" for i in taxonomy.targets]
        )
        # The critical labels, with their ancestors.
        self.critical = self._target_ancestry[self._critical_targets].any(0)

    def read(self, texts: Sequence[str], mode: Mode) -> list[Readings]:
        split = [list(windows(text, self._shape.window)) for text in texts]
        groups = [self._in_context(text, mode) for text in split]
        groups += [self._suspect_sentences(text) for text in split]
        readings = iter(self._run([passage for group in groups for passage in group]))
        grouped = [list(islice(readings, len(group))) for group in groups]
        return list(map(Readings, grouped[: len(texts)], grouped[len(texts) :]))

    def _passage(self, sentences: list[Sentence]) -> _Passage:
        text = joined(sentences)
        return _Passage(sentences, text, self._gate.margins(text))

    def _in_context(self, text: list[list[Sentence]], mode: Mode) -> list[_Passage]:
        passages = list(map(self._passage, text))
        passed = [p for p in passages if mode == "full" or not self._gate.is_quiet(p.margins)]
        # The window that denies a rumour can look quiet.
        rumoured = len(passed) < len(passages) and any(is_hearsay(p.text) for p in passed)
        return passages if rumoured else passed

    def _suspect_sentences(self, text: list[list[Sentence]]) -> list[_Passage]:
        distinct = dict.fromkeys(sentence for window in text for sentence in window)
        if len(distinct) == 1 or not self._critical_targets.any():
            return []
        passages = (self._passage([sentence]) for sentence in distinct)
        return [p for p in passages if (p.margins[1:][self._critical_targets] > 0).any()]

    def _run(self, passages: list[_Passage]) -> list[Reading]:
        encoded = [
            encode(self._tokenizer, [s.normal for s in p.sentences], self._shape.positions)
            for p in passages
        ]
        outputs = self._runtime.run([tokens.ids for tokens in encoded])
        return [
            Reading(
                p.text,
                self._unreversed(output.probabilities, p.text),
                self._by_label(self._undenied(p.margins, output.denials)),
                output.denials,
                [p.sentences[at].original for at in self._strongest(p.sentences, tokens, output)],
            )
            for p, tokens, output in zip(passages, encoded, outputs, strict=True)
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
        """A category takes its best label's margin."""
        return np.asarray(np.where(self._target_ancestry, targets[:, None], -np.inf).max(0))

    def _strongest(self, sentences: list[Sentence], tokens: Tokens, output: Output) -> list[int]:
        if self._shape.pooling == "tokens":
            return [tokens.sentences[at] for at in output.strongest_tokens]
        # A network that reads only its first token has not learned to point at the others.
        margins = [self._by_label(self._gate.margins(s.normal)[1:]) for s in sentences]
        return list(np.argmax(margins, axis=0))
