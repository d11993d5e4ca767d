"""A message's whole path: source, batch, model, one SQL transaction, offset commit, alert."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

from sqlalchemy import Engine

from harte_core import Classifier, Prediction
from monitor.chores import Chore
from monitor.config import Settings
from monitor.ingest.message import Source
from monitor.outages import wait_out
from monitor.pipeline.batching import Batch, Batcher
from monitor.pipeline.recorder import Recorder, stored_origins
from monitor.store.database import OUTAGES, stepping, writing

T = TypeVar("T")

_LONGEST_POLL_SECONDS = 0.05
_LONGEST_SILENCE_SECONDS = 0.5


@dataclass(frozen=True)
class Worker:
    """Reading, classifying and storing overlap. One thread stores, so batches keep their order."""

    settings: Settings
    source: Source
    model: Classifier
    engine: Engine
    recorder: Recorder
    senders: Sequence[Chore]
    stop: Event

    def run(self) -> None:
        """Block until the source is drained or `stop` is set, and all that was read is stored."""
        batcher = Batcher(self.settings.batching)
        in_flight: deque[tuple[Batch, Future[None]]] = deque()
        reading, polled = True, time.monotonic()
        # With two batches in the model, one's text is prepared while the network reads the other's.
        with ThreadPoolExecutor(2, "classify") as model, ThreadPoolExecutor(1, "store") as store:
            try:
                while reading or batcher or in_flight:
                    # 1. Read and parse, unless the stages below are behind.
                    reading = reading and not self.stop.is_set()
                    room = len(in_flight) < self.settings.batching.max_in_flight
                    if reading and not batcher.full():
                        reading = self._read(batcher, room, busy=bool(in_flight))
                        polled = time.monotonic()
                    elif time.monotonic() - polled > _LONGEST_SILENCE_SECONDS:
                        self._stay_connected(batcher)
                        polled = time.monotonic()
                    elif in_flight and not (room and batcher):
                        wait([in_flight[0][1]], _LONGEST_POLL_SECONDS)

                    # 2. Classify a due batch, then 3. store it.
                    if room and (batch := batcher.take(early=not reading)):
                        predictions = model.submit(self._classify, batch)
                        in_flight.append((batch, store.submit(self._store, batch, predictions)))

                    # 4. Only then commit its offsets. A failure ends the run with none committed.
                    while in_flight and in_flight[0][1].done():
                        batch, stored = in_flight.popleft()
                        stored.result()
                        self.source.commit(batch.messages)
            except BaseException:
                self.stop.set()  # so that no stage goes on waiting for a server
                raise

    def _read(self, batcher: Batcher, room: bool, *, busy: bool) -> bool:
        """Returns whether there may be more."""
        seconds = batcher.seconds_left() if room else _LONGEST_POLL_SECONDS
        messages = self.source.poll(min(seconds, _LONGEST_POLL_SECONDS))
        for message in messages:
            batcher.add(message)
        return bool(messages or batcher or busy) or not self.source.drained()

    def _stay_connected(self, batcher: Batcher) -> None:
        if self.stop.is_set():
            return
        # A rebalance lifts the pause, so even a paused source may hand over a few messages.
        for message in self.source.poll(0, paused=True):
            batcher.add(message)

    def _classify(self, batch: Batch) -> dict[str, Prediction]:
        """Predictions by article key, for the articles that are not stored yet."""
        texts = {article.key: article.text for _, article in batch.articles}

        def find_stored() -> dict[str, str]:
            with stepping(self.engine) as connection:
                return stored_origins(connection, list(texts))

        for key in self._patiently(find_stored):
            del texts[key]
        predictions = self.model.classify(list(texts.values()), self.settings.model.mode)
        return dict(zip(texts, predictions, strict=True))

    def _store(self, batch: Batch, classified: Future[dict[str, Prediction]]) -> None:
        predictions = classified.result()

        def transaction() -> None:
            with writing(self.engine) as connection:
                self.recorder.record(connection, batch, predictions)

        self._patiently(transaction)
        # 5. Each channel's chore sends the alerts in the outbox.
        if any(prediction.confident for prediction in predictions.values()):
            for sender in self.senders:
                sender.wake()

    def _patiently(self, action: Callable[[], T]) -> T:
        return wait_out("the database", OUTAGES, self.stop, action)
