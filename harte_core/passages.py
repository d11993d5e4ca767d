"""Which parts of a text go through the network."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harte_core.bundle import Bundle
from harte_core.choices import Mode
from harte_core.hearsay import is_hearsay
from harte_core.text import Sentence, joined, windows
from harte_core.tokens import Tokens, encode


class Passage(NamedTuple):
    sentences: list[Sentence]
    text: str  # normalised
    margins: NDArray[np.float32]  # as `Gate.margins` gives them
    tokens: Tokens


class Passages(NamedTuple):
    """Of one text."""

    windows: list[Passage]
    # Its neighbours can drown a sentence, so one in which the gate sees a critical event is also
    # read by itself.
    alone: list[Passage]
    guesses: list[NDArray[np.float32]]  # the screen's scores for the windows that it held back


class _Gated(NamedTuple):
    sentences: list[Sentence]
    text: str
    margins: NDArray[np.float32]
    quiet: bool
    critical: bool


class Chooser:
    def __init__(self, bundle: Bundle) -> None:
        self._gate, self._screen = bundle.gate, bundle.screen
        self._tokenizer, self._shape = bundle.tokenizer, bundle.shape
        self._critical_targets = bundle.taxonomy.critical_targets

    def choose(self, texts: Sequence[str], mode: Mode) -> list[Passages]:
        split = [list(windows(text, self._shape.window)) for text in texts]
        in_context, alone = self._gated(split), self._gated(list(map(self._lone_sentences, split)))
        return [
            self._chosen(whole, [self._passage(s) for s in parts if s.critical], mode)
            for whole, parts in zip(in_context, alone, strict=True)
        ]

    def _lone_sentences(self, text: list[list[Sentence]]) -> list[list[Sentence]]:
        distinct = dict.fromkeys(sentence for window in text for sentence in window)
        wanted = len(distinct) > 1 and self._critical_targets.any()
        return [[sentence] for sentence in distinct] if wanted else []

    def _gated(self, texts: list[list[list[Sentence]]]) -> list[list[_Gated]]:
        """The gate's word on each part of each text."""
        parts = [part for text in texts for part in text]
        normal = list(map(joined, parts))
        margins = self._gate.margins(normal)
        critical = margins[:, 1:][:, self._critical_targets].max(1, initial=0) > 0
        gated = map(_Gated, parts, normal, margins, self._gate.is_quiet(margins), critical)
        return [list(islice(gated, len(text))) for text in texts]

    def _chosen(self, text: list[_Gated], alone: list[Passage], mode: Mode) -> Passages:
        if mode == "fast":
            passed, guesses = self._screened([self._passage(w) for w in text if not w.quiet])
            # The window that denies a rumour can look quiet.
            if len(passed) == len(text) or not any(is_hearsay(p.text) for p in passed):
                return Passages(passed, alone, guesses)
        return Passages(list(map(self._passage, text)), alone, [])

    def _screened(self, passages: list[Passage]) -> tuple[list[Passage], list[NDArray[np.float32]]]:
        if not self._screen:
            return passages, []
        passed, guesses = [], []
        for passage in passages:
            glance = self._screen.glance(passage.tokens.ids, passage.margins)
            if glance.suspicion < self._screen.cut:
                guesses.append(glance.scores)
            else:
                passed.append(passage)
        return passed, guesses

    def _passage(self, part: _Gated) -> Passage:
        normal = [sentence.normal for sentence in part.sentences]
        tokens = encode(self._tokenizer, normal, self._shape.positions)
        return Passage(part.sentences, part.text, part.margins, tokens)
