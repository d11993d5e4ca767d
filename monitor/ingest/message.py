"""What a source yields, and what it must do."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Message:
    """One Kafka record, or one line or row of a file."""

    value: bytes
    stream: str  # a topic, or a file's path
    offset: int  # in the partition, or the number of the line
    partition: int | None = None  # None for a file
    fault: str | None = None  # why its file's reader could not make JSON of it

    @property
    def topic(self) -> str:
        return "" if self.partition is None else self.stream

    @property
    def origin(self) -> str:
        """The same whenever this very message is read again."""
        if self.partition is None:
            return f"{self.stream}:{self.offset}"
        return f"{self.stream}/{self.partition}@{self.offset}"


class Source(Protocol):
    """Used from one thread."""

    def poll(self, seconds: float, *, paused: bool = False) -> list[Message]:
        """Block up to `seconds` for a few messages. While `paused`, only stay connected."""

    def commit(self, messages: Sequence[Message]) -> None:
        """Note that these, and all before them, are stored."""

    def drained(self) -> bool:
        """Whether `poll` has returned all that there is for now."""

    def close(self) -> None: ...


def digest(*parts: str | bytes) -> str:
    """A stable 128-bit key."""
    hasher = hashlib.blake2b(digest_size=16)
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode(errors="replace")
        hasher.update(len(data).to_bytes(8) + data)
    return hasher.hexdigest()
