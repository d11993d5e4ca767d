"""Files of labelled news, for training and measuring."""

import re
from pathlib import Path
from typing import Any

from harte_core import Example, HarteError
from monitor.ingest.files import read_messages
from monitor.ingest.parse import UnreadableError, decode, to_article

_LABEL = re.compile(r"[^\s,;|，；、\[\]\"']+")


def read_examples(path: Path) -> list[Example]:
    """News with a `labels` field, and optionally `negated`. One bad row refuses the file."""
    examples = []
    for message in read_messages(path):
        try:
            record = decode(message)
            if "labels" not in record:
                raise UnreadableError("no `labels`; give an empty list for news with no event")
            text = to_article(record, message).text
            examples.append(Example(text, _labels(record, "labels"), _labels(record, "negated")))
        except UnreadableError as error:
            raise HarteError(f"{message.origin}: {error}") from None
    return examples


def _labels(record: dict[str, Any], field: str) -> tuple[str, ...]:
    match record.get(field):
        case None:
            return ()
        case str(cell):
            return tuple(_LABEL.findall(cell))
        case list(keys) if all(isinstance(key, str) for key in keys):
            return tuple(key.strip() for key in keys)
    raise UnreadableError(f"`{field}` should be a list of label names")
