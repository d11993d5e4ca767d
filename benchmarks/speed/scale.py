"""Ingest and queries on an empty record, and on one with a million articles."""

from functools import partial
from typing import Any

from benchmarks.speed.news import News, write_lines
from benchmarks.speed.replay import replay_seconds
from benchmarks.speed.rig import STORES, Rig, draining, offered
from benchmarks.speed.timing import seconds, table

_STORED = 1_000_000
_QUERIES = (
    "status",
    "events --limit 50",
    "events --limit 50 --label debt_default",
    "events --limit 50 --search 查无此词",
    "review list",
)


def report(news: News, rig: Rig) -> None:
    for store in STORES:
        with rig.harte(store) as small, rig.harte(store) as large:
            file = write_lines(large.folder / "stored.jsonl", news.laps(_STORED))
            replay_seconds(large, news, file)
            file.unlink()
            assert large.status()["articles"] == _STORED
            columns = [_measures(harte, news) for harte in (small, large)]
        with table(store, "empty at first", f"{_STORED:,} articles") as row:
            for name in columns[0]:
                row(name, *(f"{column[name]:.0f}" for column in columns))


def _measures(harte: Any, news: News) -> dict[str, float]:
    lap, file = _STORED // len(news) + 1, harte.folder / "lap.jsonl"
    arguments = draining(harte, write_lines(file, news.laps(len(news), first=lap)))
    measures = {"daemon, items a second": len(news) / seconds(partial(harte, *arguments))}
    source = offered(harte, write_lines(file, news.laps(len(news), first=lap + 1)))
    measures["without the model"] = len(news) / replay_seconds(harte, news, source)
    for query in _QUERIES:
        measures[f"harte {query}, ms"] = 1000 * seconds(partial(harte, *query.split()), runs=5)
    return measures
