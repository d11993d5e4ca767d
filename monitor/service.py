"""Puts a worker together from the settings, and takes it down in order."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from threading import Event

import structlog
from sqlalchemy import Engine

from harte_core import Classifier, HarteError
from monitor.alerts.channels import Channel
from monitor.alerts.digest import queue_digest
from monitor.alerts.outbox import send_next
from monitor.chores import Chore
from monitor.config import Settings
from monitor.ingest.file_source import FileSource
from monitor.ingest.message import Source
from monitor.outages import StoppedWaitingError, wait_out
from monitor.pipeline.recorder import Recorder
from monitor.pipeline.worker import Worker
from monitor.review.queue import open_queue
from monitor.store.database import OUTAGES, migrate, open_engine

_ONCE_PATIENCE_SECONDS = 30
_STOP_SECONDS = 8

log = structlog.get_logger()


def serve(
    settings: Settings,
    channels: Sequence[Channel],
    stop: Event,
    *,
    path: Path | None = None,
    once: bool = False,
    as_live: bool = False,
) -> None:
    """Block until `stop` is set or, with `once`, until the source is drained and alerts are sent.

    Reads `path` if one is given, and Kafka otherwise.
    """
    if path is None and not settings.kafka.bootstrap_servers:
        raise HarteError("no news to read: give --source PATH, or set kafka.bootstrap_servers")
    model = Classifier.load(settings.model.path, settings.model.device, settings.model.threads)
    late_after = None if as_live else timedelta(hours=settings.alerts.late_after_hours)
    recorder = Recorder(model.taxonomy, model.version, [c.name for c in channels], late_after)
    engine = open_engine(settings)
    drained = Event()
    chores: list[Chore] = []
    try:
        wait_out("the database", OUTAGES, stop, partial(migrate, engine))
        senders = [
            Chore(f"delivery to the {c.name}", partial(send_next, engine, c)) for c in channels
        ]
        # In the order in which they must finish: the digest before the channels that send it.
        chores = [
            Chore("the catch-up digest", partial(_catch_up, settings, engine, channels, drained)),
            *senders,
            Chore("the review queue", open_queue(engine, settings.redis).sync),
        ]
        with (
            _api(settings, model, once),
            closing(_open_source(settings, stop, path, once)) as source,
        ):
            log.info("started", model=model.version, runtime=model.runtime.name)
            Worker(settings, source, model, engine, recorder, senders, stop).run()
        if not stop.is_set():
            drained.set()
    except StoppedWaitingError as server:
        log.warning(f"stopped while waiting for {server}; unstored news will be read again")
    finally:
        patience = _patience(stop)
        unfinished = [chore.name for chore in chores if not chore.finish(patience)]
        engine.dispose()
    if unfinished and not stop.is_set():
        raise HarteError(
            f"the news is stored, but {' and '.join(unfinished)} waits for the next run"
        )
    log.info("stopped", **({"waiting_for_next_run": unfinished} if unfinished else {}))


def _api(settings: Settings, model: Classifier, once: bool) -> AbstractContextManager[None]:
    if once or not settings.http.enabled:
        return nullcontext()
    from monitor.api.app import create_app
    from monitor.api.server import serving

    return serving(create_app(model, settings.model.mode), settings.http.port)


def _open_source(settings: Settings, stop: Event, path: Path | None, once: bool) -> Source:
    if path is None:
        from monitor.ingest.kafka_source import KafkaSource

        return KafkaSource(settings.kafka, stop, follow=not once)
    return FileSource(path, follow=not once)


def _catch_up(
    settings: Settings, engine: Engine, channels: Sequence[Channel], drained: Event
) -> int:
    lull = timedelta(seconds=0 if drained.is_set() else settings.alerts.digest_after_seconds)
    queue_digest(engine, [channel.name for channel in channels], datetime.now(UTC), lull)
    return 0


def _patience(stop: Event) -> Callable[[], float]:
    """How long a stalled chore is waited for. After a signal, all share one short allowance."""
    deadline = time.monotonic() + _STOP_SECONDS

    def seconds() -> float:
        if not stop.is_set():
            return _ONCE_PATIENCE_SECONDS
        return _STOP_SECONDS / 2 if time.monotonic() < deadline else 0

    return seconds
