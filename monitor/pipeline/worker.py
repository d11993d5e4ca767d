"""A message's whole path: source, batch, model, one SQL transaction, offset commit, alert."""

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
from monitor.store.database import OUTAGES, writing

T = TypeVar("T")

_LONGEST_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Worker:
    """Reading, classifying and storing overlap, each on one thread, so batches keep their order."""

    settings: Settings
    source: Source
    model: Classifier
    engine: Engine
    recorder: Recorder
    chores: Sequence[Chore]
    stop: Event

    def run(self) -> None:
        """Block until the source is drained or `stop` is set, and all that was read is stored."""
        batcher = Batcher(self.settings.batching)
        in_flight: deque[tuple[Batch, Future[None]]] = deque()
        reading = True
        with ThreadPoolExecutor(1, "classify") as model, ThreadPoolExecutor(1, "store") as store:
            try:
                while reading or batcher or in_flight:
                    # 1. Read and parse, unless the stages below are behind.
                    reading = reading and not self.stop.is_set()
                    room = len(in_flight) < self.settings.batching.max_in_flight
                    if reading and not batcher.full():
                        reading = self._read(batcher, room, busy=bool(in_flight))
                    else:
                        self._stay_connected(batcher, [stored for _, stored in in_flight], room)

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

    def _stay_connected(self, batcher: Batcher, stores: list[Future[None]], room: bool) -> None:
        if room and batcher:
            return
        if self.stop.is_set():
            wait(stores[:1], _LONGEST_POLL_SECONDS)
            return
        # A rebalance lifts the pause, so even a paused source may hand over a few messages.
        for message in self.source.poll(_LONGEST_POLL_SECONDS, paused=True):
            batcher.add(message)

    def _classify(self, batch: Batch) -> dict[str, Prediction]:
        """Predictions by article key, for the articles that are not stored yet."""
        texts = {article.key: article.text for _, article in batch.articles}

        def find_stored() -> dict[str, str]:
            with self.engine.connect() as connection:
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
        # 5. The chores send the alerts in the outbox, and copy review items to Redis.
        for chore in self.chores:
            chore.wake()

    def _patiently(self, action: Callable[[], T]) -> T:
        return wait_out("the database", OUTAGES, self.stop, action)
