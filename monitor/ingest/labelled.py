"""What training and measuring read: labelled news, and a table of the labels."""

import re
from pathlib import Path
from typing import Any

from harte_core import SEVERITIES, Example, HarteError, Label, Taxonomy, normalise
from monitor.encoding import decode_text
from monitor.ingest.files import read_messages
from monitor.ingest.parse import UnreadableError, decode, to_article
from monitor.ingest.tables import BadRow, table_rows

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


def read_taxonomy(path: Path) -> Taxonomy:
    """Columns `primary` and `label`, and any of `primary_zh`, `label_zh` and `severity`."""
    primaries: dict[str, Label] = {}
    events: list[Label] = []
    for line, row in table_rows(decode_text(path.read_bytes(), path), str(path), ["label"]):
        if isinstance(row, BadRow):
            raise HarteError(f"{path}, line {line}: {row.reason}")
        parent, key = row.get("primary"), row.get("label")
        if not parent or not key:
            raise HarteError(f"{path}, line {line}: needs both a `primary` and a `label`")
        severity = row.get("severity", "").lower() or "high"
        if severity not in SEVERITIES:
            raise HarteError(f"{path}, line {line}: severity {severity!r} is not in {SEVERITIES}")
        category = Label(parent, row.get("primary_zh") or parent)
        first = primaries.setdefault(normalise(parent).rstrip(".。"), category).key
        if first != parent:
            raise HarteError(f"{path}, line {line}: {parent!r} is also spelt {first!r}")
        events.append(Label(key, row.get("label_zh") or key, parent, severity))
    if not events:
        raise HarteError(f"{path} has no labels")
    return Taxonomy([*primaries.values(), *events])


def _labels(record: dict[str, Any], field: str) -> tuple[str, ...]:
    match record.get(field):
        case None:
            return ()
        case str(cell):
            return tuple(_LABEL.findall(cell))
        case list(keys) if all(isinstance(key, str) for key in keys):
            return tuple(key.strip() for key in keys)
    raise UnreadableError(f"`{field}` should be a list of label names")
