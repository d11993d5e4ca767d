"""Micro-batches, closed by a token budget or a deadline."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from monitor.config import BatchSettings
from monitor.ingest.message import Message
from monitor.ingest.parse import Article, UnreadableError, parse

# So that a flood of tiny or unreadable messages also fills a batch.
_LEAST_TOKENS = 16


@dataclass
class Batch:
    opened: float = 0.0
    received_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    tokens: int = 0
    messages: list[Message] = field(default_factory=list)
    articles: list[tuple[Message, Article]] = field(default_factory=list)
    unreadable: list[tuple[Message, str]] = field(default_factory=list)


class Batcher:
    """Parses messages into batches, in order. One over the whole budget gets a batch to itself."""

    def __init__(
        self, settings: BatchSettings, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._budget = settings.max_tokens
        self._wait = settings.max_wait_ms / 1000
        self._clock = clock
        self._batches: deque[Batch] = deque()

    def __bool__(self) -> bool:
        return bool(self._batches)

    def add(self, message: Message) -> None:
        try:
            article = parse(message)
        except UnreadableError as error:
            self._room_for(message, len(message.value)).unreadable.append((message, str(error)))
        else:
            # Chinese is a token a character, so text need not be tokenised to be counted.
            self._room_for(message, len(article.text)).articles.append((message, article))

    def full(self) -> bool:
        """Whether the oldest batch has reached the budget."""
        return len(self._batches) > 1 or any(b.tokens >= self._budget for b in self._batches)

    def seconds_left(self) -> float:
        """Until the oldest batch is due."""
        if not self._batches:
            return self._wait
        return 0 if self.full() else max(self._batches[0].opened + self._wait - self._clock(), 0)

    def take(self, *, early: bool = False) -> Batch | None:
        """The oldest batch, if it is due."""
        due = self._batches and (early or not self.seconds_left())
        return self._batches.popleft() if due else None

    def _room_for(self, message: Message, tokens: int) -> Batch:
        tokens = max(tokens, _LEAST_TOKENS)
        if not self._batches or self._batches[-1].tokens + tokens > self._budget:
            self._batches.append(Batch(self._clock()))
        batch = self._batches[-1]
        batch.tokens += tokens
        batch.messages.append(message)
        return batch
