"""What `harte classify` and the HTTP API say of each item. Nothing is stored."""

from collections.abc import Iterable, Iterator
from typing import Any

from harte_core import Classifier, Mode
from monitor.config import BatchSettings
from monitor.ingest.message import Message
from monitor.pipeline.batching import Batch, Batcher

_BATCH_TOKENS = 262_144


def answers(
    model: Classifier, messages: Iterable[Message], mode: Mode
) -> Iterator[tuple[Message, dict[str, Any]]]:
    """In input order. An unreadable item's has `error`."""
    for batch in _batches(messages):
        found: dict[Message, dict[str, Any]] = {
            message: {"id": None, "line": message.offset, "error": reason}
            for message, reason in batch.unreadable
        }
        predictions = model.classify([article.text for _, article in batch.articles], mode)
        for (message, article), prediction in zip(batch.articles, predictions, strict=True):
            found[message] = {
                "id": article.feed_id,
                "line": message.offset,
                "labels": prediction.labels,
                "primary": prediction.primary,
                "route": prediction.route,
                "uncertainty": round(prediction.uncertainty, 4),
                "evidence": prediction.evidence,
                "hearsay": prediction.hearsay,
                "denied": prediction.denied,
                "scores": {key: round(score, 4) for key, score in prediction.scores.items()},
                "model_version": model.version,
            }
        yield from ((message, found[message]) for message in batch.messages)


def _batches(messages: Iterable[Message]) -> Iterator[Batch]:
    batcher = Batcher(BatchSettings(max_tokens=_BATCH_TOKENS))
    for message in messages:
        batcher.add(message)
        if batcher.full() and (batch := batcher.take()):
            yield batch
    while batch := batcher.take(early=True):
        yield batch
