"""Clocks and printed rows."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median

from rich.console import Console
from rich.table import Table


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    """The median of `runs`."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


@contextmanager
def table(*columns: str) -> Iterator[Callable[..., None]]:
    """Yields the function that adds a row, and prints the table at the end."""
    rows = Table(*columns, box=None, pad_edge=False, highlight=False)
    for column in rows.columns[1:]:
        column.justify = "right"
    yield rows.add_row
    Console(width=120, markup=False).print(rows, "")
