"""What training and measuring read: news with labels, and without."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harte_core import Example, HarteError
from monitor.ingest.files import read_messages
from monitor.ingest.message import Message
from monitor.ingest.parse import UnreadableError, decode, to_article

_LABEL_FIELDS = ("labels", "label", "标签")
_LABEL = re.compile(r"[^\n,;|，；\[\]\"']+")


def read_examples(path: Path, only: str | None = None) -> list[Example]:
    """News with a `labels` field, and optionally `negated`. One bad row refuses the file.

    `only`, as in `sample=stream`, keeps the rows in which a field has that value.
    """
    field, _, value = (only or "").partition("=")
    examples = []
    for message, text, record in _records(path):
        with _blamed(message):
            example = _example(text, record)
        if not only or str(record.get(field.strip().lower())) == value.strip():
            examples.append(example)
    if not examples:
        raise HarteError(f"{path} has no rows" + (f" with {only}" if only else ""))
    return examples


def read_texts(path: Path) -> list[str]:
    return [text for _, text, _ in _records(path)]


@contextmanager
def _blamed(message: Message) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise HarteError(f"{message.origin}: {error}") from None


def _records(path: Path) -> Iterator[tuple[Message, str, dict[str, Any]]]:
    for message in read_messages(path):
        with _blamed(message):
            record = decode(message)
            text = to_article(record, message).text
        yield message, text, record


def _example(text: str, record: dict[str, Any]) -> Example:
    field = next((name for name in _LABEL_FIELDS if name in record), None)
    if not field:
        raise UnreadableError("no `labels`; give an empty list for news with no event")
    return Example(text, _labels(record, field), _labels(record, "negated"))


def _labels(record: dict[str, Any], field: str) -> tuple[str, ...]:
    match record.get(field):
        case None:
            return ()
        case str(cell):
            return tuple(filter(None, map(str.strip, _LABEL.findall(cell))))
        case list(keys) if all(isinstance(key, str) for key in keys):
            return tuple(key.strip() for key in keys)
    raise UnreadableError(f"`{field}` should be a list of label names")
