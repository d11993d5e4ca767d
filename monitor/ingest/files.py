"""The items of a news file, each as a JSON message."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from harte_core import HarteError
from monitor.encoding import decode_text
from monitor.ingest.message import Message
from monitor.ingest.parse import BODY_FIELDS, TITLE_FIELDS
from monitor.ingest.tables import BadRow, table_rows

STANDARD_INPUT = Path("-")
SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt")

_BOM = b"\xef\xbb\xbf"


def kind_of(path: Path) -> str:
    """The suffix that says how a file is read, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stream_name(path: Path) -> str:
    return str(path.resolve()).encode(errors="replace").decode()


def read_messages(path: Path) -> Iterator[Message]:
    """Raises `HarteError` for a file that cannot be read at all; a bad line is the parser's."""
    if path == STANDARD_INPUT:
        # Not sys.stdin, whose lock would abort the exit of a worker that is still waiting on it.
        yield from line_messages(open(sys.stdin.fileno(), "rb", closefd=False), "stdin")  # noqa: SIM115
        return
    kind, stream = kind_of(path), stream_name(path)
    if kind in (".xlsx", ".xls"):
        raise HarteError(f"{path}: save the sheet as CSV")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if kind in (".csv", ".tsv"):
                yield from _table(decode_text(file.read(), path), stream)
            elif kind == ".txt":
                yield from _plain(decode_text(file.read(), path), stream)
            elif kind == ".json":
                yield from document_messages(file.read(), stream)
            else:
                yield from line_messages(file, stream)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise HarteError(f"{path} is not a whole gzip file: {error}") from error


def line_messages(lines: Iterable[bytes], stream: str, first: int = 1) -> Iterator[Message]:
    for number, line in enumerate(lines, first):
        if line.removeprefix(_BOM).strip():
            yield Message(line.rstrip(b"\r\n"), stream, number)


def _message(record: object, stream: str, number: int) -> Message:
    return Message(json.dumps(record, ensure_ascii=False).encode(errors="replace"), stream, number)


def document_messages(content: bytes, stream: str) -> Iterator[Message]:
    """One JSON array or object. Anything else is JSON Lines under another name."""
    try:
        document = json.loads(content, strict=False)
    except (ValueError, RecursionError) as error:
        if content.removeprefix(_BOM).lstrip().startswith(b"["):
            raise HarteError(f"{stream} is not valid JSON: {error}") from error
        yield from line_messages(io.BytesIO(content), stream)
        return
    for number, record in enumerate(document if isinstance(document, list) else [document], 1):
        yield _message(record, stream, number)


def _table(text: str, stream: str) -> Iterator[Message]:
    for number, row in table_rows(text, stream, BODY_FIELDS + TITLE_FIELDS):
        if isinstance(row, BadRow):
            yield Message(row.text.encode(), stream, number, fault=row.reason)
        else:
            yield _message(row, stream, number)


def _plain(text: str, stream: str) -> Iterator[Message]:
    """An item a line: its text, or a JSON object."""
    for number, line in enumerate(map(str.strip, io.StringIO(text, newline=None)), 1):
        if line.startswith('{"'):
            yield Message(line.encode(), stream, number)
        elif line:
            yield _message({"text": line}, stream, number)
