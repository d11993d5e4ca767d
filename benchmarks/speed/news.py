"""The news that is timed, and as much more of it as a long run needs."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count, islice
from pathlib import Path

from monitor.ingest.files import read_messages
from monitor.ingest.parse import parse

_SAMPLE = 400
_BETWEEN_LAPS = timedelta(days=4)  # longer than a story


class News:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.articles = [parse(message) for message in read_messages(path)]
        self.texts = [article.text for article in self.articles]

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def sample(self) -> list[str]:
        """An even draw, for what is too slow to read it all."""
        return self.texts[:: max(len(self) // _SAMPLE, 1)]

    def laps(self, items: int, *, first: int = 0, marked: bool = False) -> Iterator[bytes]:
        """The news again and again as JSON, each lap later than the last and under new ids.

        A `marked` lap's texts differ from every other's, so that the model remembers none.
        """
        times = [article.published_at or datetime.now(UTC) for article in self.articles]
        span = max(times) - min(times) + _BETWEEN_LAPS
        records = (
            {
                "id": f"{lap}-{number}",
                "source": article.source,
                "title": article.title,
                "text": f"{lap} {article.text}" if marked else article.text,
                "url": article.url,
                "published_at": (time + lap * span).isoformat(),
            }
            for lap in count(first)
            for number, (article, time) in enumerate(zip(self.articles, times, strict=True))
        )
        return (json.dumps(r, ensure_ascii=False).encode() for r in islice(records, items))


def write_lines(path: Path, lines: Iterable[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(line + b"\n" for line in lines)
    return path
