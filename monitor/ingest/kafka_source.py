"""A Kafka consumer group as a source."""

import time
from collections.abc import Sequence
from contextlib import suppress
from threading import Event
from typing import Any

import structlog
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import IllegalStateError, KafkaError, RetriableError

from monitor.config import KafkaSettings
from monitor.ingest.message import Message
from monitor.outages import first_line, wait_out

_POLL_RECORDS = 128
_REQUEST_MS = 3_000
_CHECK_SECONDS = 0.5
_REMIND_SECONDS = 15

log = structlog.get_logger()


class KafkaSource:
    """Blocks until a broker answers. Only what `commit` is given is ever committed."""

    def __init__(self, settings: KafkaSettings, stop: Event, *, follow: bool) -> None:
        self._topics = settings.topics
        self._follow = follow
        self._uncommitted: dict[Any, Any] = {}
        self._next_check = 0.0
        self._next_reminder = time.monotonic() + _REMIND_SECONDS
        self._consumer = wait_out("Kafka", (RetriableError,), stop, lambda: _connect(settings))

    def poll(self, seconds: float, *, paused: bool = False) -> list[Message]:
        # A member that stops polling is put out of its group, so a full pipeline pauses instead.
        assigned = self._consumer.assignment()
        (self._consumer.pause if paused else self._consumer.resume)(*assigned)
        self._send_commits()
        self._remind_if_idle(assigned)
        try:
            self._keep_joining()
            fetched = self._consumer.poll(seconds * 1000, max_records=_POLL_RECORDS)
        except RetriableError as error:
            log.warning("waiting for Kafka", reason=first_line(error))
            return []
        return [
            Message(record.value or b"", record.topic, record.offset, record.partition)
            for records in fetched.values()
            for record in records
        ]

    def commit(self, messages: Sequence[Message]) -> None:
        for message in messages:
            partition = TopicPartition(message.stream, message.partition)
            self._uncommitted[partition] = OffsetAndMetadata(message.offset + 1)
        self._send_commits()

    def drained(self) -> bool:
        """Whether this member has read all of its partitions, and the others stored theirs."""
        if self._follow or time.monotonic() < self._next_check:
            return False
        self._next_check = time.monotonic() + _CHECK_SECONDS
        with suppress(RetriableError, IllegalStateError):
            numbers = {topic: self._consumer.partitions_for_topic(topic) for topic in self._topics}
            partitions = [TopicPartition(t, n) for t, found in numbers.items() for n in found or ()]
            if all(numbers.values()):
                starts = self._consumer.beginning_offsets(partitions, _REQUEST_MS)
                ends = self._consumer.end_offsets(partitions, _REQUEST_MS)
                return all(max(self._reached(p), starts[p]) >= ends[p] for p in partitions)
        return False

    def close(self) -> None:
        self._send_commits()
        self._consumer.close(autocommit=False, timeout_ms=_REQUEST_MS)

    def _keep_joining(self) -> None:
        """kafka-python 3.0.13 mishandles a join that outlasts one poll, as ours are short.

        It starts the join over or, if new metadata began it, forgets it: the member then has no
        partitions and sends no heartbeat, for ever.
        """
        coordinator = self._consumer._coordinator
        if coordinator.rebalance_in_progress():
            coordinator.request_rejoin()
            coordinator.ensure_active_group(_REQUEST_MS)

    def _reached(self, partition: Any) -> int:
        if partition in self._consumer.assignment():
            return int(self._consumer.position(partition, timeout_ms=_REQUEST_MS) or 0)
        return int(self._consumer.committed(partition, timeout_ms=_REQUEST_MS) or 0)

    def _send_commits(self) -> None:
        """A commit that never lands is harmless: its messages, read again, change nothing."""
        assigned = self._consumer.assignment()
        offsets = {p: offset for p, offset in self._uncommitted.items() if p in assigned}
        self._uncommitted = {}
        if offsets:
            try:
                self._consumer.commit(offsets, timeout_ms=_REQUEST_MS)
            except KafkaError as error:
                log.info("offsets are not committed yet", reason=first_line(error))
                self._uncommitted = offsets if isinstance(error, RetriableError) else {}

    def _remind_if_idle(self, assigned: set[Any]) -> None:
        if time.monotonic() < self._next_reminder:
            return
        self._next_reminder = time.monotonic() + _REMIND_SECONDS
        if unread := set(self._topics) - {partition.topic for partition in assigned}:
            with suppress(RetriableError):
                if missing := unread - self._consumer.topics():
                    log.warning("waiting for topics that do not exist", topics=sorted(missing))


def _connect(settings: KafkaSettings) -> Any:
    session_ms = int(settings.session_timeout_seconds * 1000)
    consumer = KafkaConsumer(
        bootstrap_servers=settings.bootstrap_servers,
        group_id=settings.group_id,
        # The library's defaults for these two lose news.
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        session_timeout_ms=session_ms,
        heartbeat_interval_ms=min(session_ms // 3, 2_000),
        max_poll_interval_ms=int(settings.max_poll_interval_seconds * 1000),
        bootstrap_timeout_ms=_REQUEST_MS,
        reconnect_backoff_max_ms=5_000,
        metadata_max_age_ms=10_000,  # how soon a new topic or partition is noticed
        metrics_enabled=False,
    )
    # Or a misspelt topic is created, and read in silence. 3.0.13 ignores this as an argument.
    consumer._cluster.config["allow_auto_create_topics"] = False
    consumer.subscribe(settings.topics)
    return consumer
