"""Puts messages on a Kafka topic."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

import structlog
from kafka import KafkaProducer
from kafka.errors import KafkaError, MessageSizeTooLargeError

from harte_core import HarteError
from monitor.ingest.message import Message
from monitor.ingest.parse import MAX_MESSAGE_BYTES
from monitor.outages import first_line

_FLUSH_MESSAGES = 2_000

log = structlog.get_logger()


def publish(messages: Iterable[Message], servers: list[str], topic: str) -> Counter[str]:
    """Send each message's bytes unchanged. Counts them as `published` or `refused`."""
    counts: Counter[str] = Counter()

    def refused(message: Message, error: Exception) -> None:
        counts["refused"] += 1
        log.error("not published", origin=message.origin, reason=first_line(error))

    try:
        producer = KafkaProducer(
            bootstrap_servers=servers,
            bootstrap_timeout_ms=10_000,
            max_block_ms=10_000,
            max_request_size=2 * MAX_MESSAGE_BYTES,
            linger_ms=5,
            # An idempotent producer gives up for good after one refusal. Without that, a retry can
            # send a message twice, which a worker counts as a repeat.
            enable_idempotence=False,
            acks="all",
            max_in_flight_requests_per_connection=1,
        )
        try:
            for number, message in enumerate(messages, 1):
                try:
                    sent = producer.send(topic, message.value)
                except MessageSizeTooLargeError as error:
                    refused(message, error)
                    continue
                sent.add_callback(lambda _: counts.update(["published"]))
                sent.add_errback(partial(refused, message))
                if number % _FLUSH_MESSAGES == 0:
                    producer.flush()  # the producer's buffer has no limit of its own
        finally:
            producer.close()
    except KafkaError as error:
        raise HarteError(
            f"cannot publish to {topic!r} at {', '.join(servers)} after {counts['published']}"
            f" messages; is the broker up, and does the topic exist? {first_line(error)}"
        ) from error
    return counts
