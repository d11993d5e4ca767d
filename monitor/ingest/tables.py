"""The rows of a CSV or TSV file, as spreadsheets save them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from harte_core import HarteError
from monitor.ingest.parse import MAX_MESSAGE_BYTES

_HEADER_LINES = 20

csv.field_size_limit(MAX_MESSAGE_BYTES)


class BadRow(NamedTuple):
    text: str
    reason: str


def table_rows(
    text: str, name: str, columns: Sequence[str]
) -> Iterator[tuple[int, dict[str, str] | BadRow]]:
    """Each row with its line number, keyed by the header: `Published At` as `published_at`.

    The header is the first line that has one of `columns`. Errors call the file `name`.
    """
    lines = io.StringIO(text, newline=None).readlines()
    done, header, delimiter = _find_header(lines, name, columns)
    while done < len(lines):
        rest = (lines[i] for i in range(done, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            if any(map(str.strip, cells[len(header) :])):
                raise csv.Error(f"more cells than columns; put text with {delimiter!r} in quotes")
        except csv.Error as error:
            # Only this line: after an unclosed quote, the next ones are rows of their own.
            yield done + 1, BadRow(lines[done].rstrip("\n"), f"not a table row: {error}")
            done += 1
            continue
        if any(map(str.strip, cells)) and _as_header(cells) != header:
            yield done + 1, dict(zip(header, map(str.strip, cells), strict=False))
        done += reader.line_num


def _as_header(cells: Iterable[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in cells]


def _find_header(
    lines: Iterable[str], name: str, columns: Sequence[str]
) -> tuple[int, list[str], str]:
    """Its line number, its cells and their delimiter."""
    for number, line in zip(range(1, _HEADER_LINES + 1), lines, strict=False):
        for delimiter in ",\t;":
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            if set(columns).intersection(header := _as_header(cells)):
                return number, header, delimiter
    raise HarteError(f"{name} has no header with a column such as {' or '.join(columns[:3])}")
