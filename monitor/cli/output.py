"""Rows on standard output."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any


def print_json(row: object) -> None:
    print(json.dumps(row, ensure_ascii=False))


def print_csv(fields: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    sys.stdout.write("\ufeff")  # without it, Chinese Excel reads UTF-8 as GBK
    writer = csv.writer(sys.stdout)
    writer.writerow(fields)
    writer.writerows([_cell(row[field]) for field in fields] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@＝＋－＠")):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return value
