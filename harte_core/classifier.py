"""Texts in, predictions out."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal, Self

import numpy as np

from harte_core.bundle import Bundle
from harte_core.choices import Device, Mode
from harte_core.hearsay import is_hearsay
from harte_core.manifest import STARTER
from harte_core.reader import Reader, Reading, Readings
from harte_core.runtime import Runtime, open_runtime
from harte_core.runtime.remembering import Remembering
from harte_core.thresholds import Scores

Route = Literal["alert", "review", "none"]

_DENIED = 0.5
_SHARE_CHARACTERS = 16_384


@dataclass(frozen=True)
class Prediction:
    labels: tuple[str, ...]  # the finest labels given, most probable first
    primary: tuple[str, ...]  # their top-level ancestors
    scores: dict[str, float]  # the calibrated probability of every label
    uncertainty: float  # the probability that `labels` is not exactly right
    route: Route
    confident: tuple[str, ...]  # those of `labels` that are sure enough to alert on
    doubtful: tuple[str, ...]  # labels, given or not, that are worth an analyst's look
    hearsay: tuple[str, ...]  # those of `labels` that rest on a rumour
    denied: tuple[str, ...]  # events that the text denies or reports as lifted
    evidence: dict[str, str]  # the sentence behind each confident or doubtful label
    mentions: dict[str, tuple[str, ...]]  # the sentences that by themselves give a critical label


class Classifier:
    """A loaded model. Several threads may use it at once."""

    def __init__(self, bundle: Bundle, runtime: Runtime) -> None:
        self.version = bundle.version
        self.taxonomy = bundle.taxonomy
        self.runtime = runtime
        self._cuts = bundle.thresholds
        self._quiet_scores = bundle.gate.quiet_scores.astype(np.float64)
        self._reader = Reader(bundle, runtime)
        self._label_cuts = np.full(len(self.taxonomy), np.min(self._cuts.label))
        self._label_cuts[self.taxonomy.targets] = self._cuts.label
        review = np.where(self._reader.critical, self._cuts.critical, self._cuts.review)
        self._review_cuts = np.minimum(review, 0.9 * self._label_cuts)
        # Out of its context a sentence can ask for a review, but give no label.
        ceilings = self._reader.critical * (self._review_cuts + self._label_cuts) / 2
        self._ceilings = (ceilings[:, None] * self.taxonomy.ancestry).max(0)

    @classmethod
    def load(
        cls, folder: Path | str | None = None, device: Device = "auto", threads: int | None = None
    ) -> Self:
        """Load a model folder, by default the starter model. Raises `DamagedModelError`."""
        bundle = Bundle.load(Path(folder or STARTER))
        return cls(bundle, Remembering(open_runtime(bundle, device, threads)))

    def classify(self, texts: Sequence[str], mode: Mode = "fast") -> list[Prediction]:
        """One prediction a text, in order. A label scores as in the text's best window for it.

        In `fast` mode, windows that an early exit finds surely quiet skip the network.
        """
        if isinstance(texts, str):
            raise TypeError("classify takes a list of texts")

        def predictions(share: list[str]) -> list[Prediction]:
            return [self.predict(readings) for readings in self._reader.read(share, mode)]

        shares = list(_shares(texts))
        if len(shares) == 1:
            return predictions(shares[0])
        # One share's text is prepared while the network reads another's.
        with ThreadPoolExecutor(2, "harte-text") as pool:
            return list(chain.from_iterable(pool.map(predictions, shares)))

    def _calibrated(self, readings: list[Reading]) -> list[Scores]:
        return [self._cuts.calibrate(r.probabilities, r.margins) for r in readings]

    def _sure_windows(self, key: str, windows: list[Reading], rows: list[Scores]) -> list[Reading]:
        """Those that are enough to alert on: facts before rumours, and then the surest first."""
        i = self.taxonomy.index[key]
        denied_somewhere = any(window.denials[i] >= _DENIED for window in windows)
        sure = [
            (is_hearsay(window.text), -row[i], window)
            for window, row in zip(windows, rows, strict=True)
            if row[i] >= self._cuts.alert and window.denials[i] < _DENIED
        ]
        # Another window's denial may be another company's, so it answers only a rumour.
        ranked = sorted(sure, key=lambda entry: entry[:2])
        return [window for rumour, _, window in ranked if not (rumour and denied_somewhere)]

    def predict(self, readings: Readings) -> Prediction:
        taxonomy, cuts, critical = self.taxonomy, self._cuts, self._reader.critical
        keys, targets = taxonomy.keys, taxonomy.targets
        label_cuts, review_cuts = self._label_cuts, self._review_cuts
        in_context, alone = self._calibrated(readings.windows), self._calibrated(readings.alone)
        rows = in_context + [np.minimum(row, self._ceilings) for row in alone]
        table = np.stack(rows or readings.guesses or [self._quiet_scores])
        scores, best = table.max(0), table.argmax(0)
        noticed = sorted(
            (i for i in targets if rows and scores[i] >= review_cuts[i]), key=lambda i: -scores[i]
        )
        sources = {keys[i]: (readings.windows + readings.alone)[best[i]] for i in noticed}
        labels = taxonomy.finest([keys[i] for i in noticed if scores[i] >= label_cuts[i]])
        denials = [r.denials >= _DENIED for r in readings.windows]
        denied = taxonomy.finest([keys[i] for i in targets if any(row[i] for row in denials)])
        confident: tuple[str, ...] = ()
        for key in labels:
            if sure := self._sure_windows(key, readings.windows, in_context):
                confident, sources[key] = (*confident, key), sure[0]
        hearsay = tuple(key for key in labels if is_hearsay(sources[key].text))
        shown = dict.fromkeys(labels + taxonomy.finest(list(sources)))
        return Prediction(
            labels=labels,
            primary=tuple(dict.fromkeys(taxonomy.lineage(key)[0] for key in labels)),
            scores=dict(zip(keys, scores.tolist(), strict=True)),
            uncertainty=cuts.uncertainty(scores[targets]),
            route="alert" if confident else "review" if shown else "none",
            confident=confident,
            doubtful=tuple(key for key in shown if key not in confident),
            hearsay=hearsay,
            denied=denied,
            evidence={key: sources[key].sentences[taxonomy.index[key]] for key in shown},
            mentions={
                keys[i]: tuple(
                    reading.sentences[i]
                    for reading, row in zip(readings.alone, alone, strict=True)
                    if row[i] >= label_cuts[i]
                )
                for i in noticed
                if critical[i]
            },
        )


def _shares(texts: Iterable[str]) -> Iterator[list[str]]:
    share: list[str] = []
    size = 0
    for text in texts:
        if size >= _SHARE_CHARACTERS:
            yield share
            share, size = [], 0
        share.append(text)
        size += len(text)
    yield share
