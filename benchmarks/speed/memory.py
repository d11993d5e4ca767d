"""A worker's resident memory over a long run."""

import time

import psutil

from benchmarks.speed.news import News, write_lines
from benchmarks.speed.rig import Rig, draining
from benchmarks.speed.timing import table

_ITEMS = 200_000
_PARTS = 5


def report(news: News, rig: Rig) -> None:
    with rig.harte() as harte:
        file = write_lines(harte.folder / "laps.jsonl", news.laps(_ITEMS, marked=True))
        worker = harte.start(*draining(harte, file))
        process, sizes = psutil.Process(worker.pid), []
        while worker.poll() is None:
            sizes.append(process.memory_info().rss)
            time.sleep(0.5)
        assert harte.status()["articles"] == _ITEMS
    with table(f"fifth of a run of {_ITEMS:,} items", "most resident, MB") as row:
        for part in range(_PARTS):
            span = sizes[part * len(sizes) // _PARTS : (part + 1) * len(sizes) // _PARTS]
            row(str(part + 1), f"{max(span) / 1e6:.0f}")
