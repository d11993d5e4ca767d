"""Where one core's time goes in `fast` mode, and how fast the pipeline is without the model."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

from benchmarks.speed.news import News, write_lines
from benchmarks.speed.replay import replay_seconds
from benchmarks.speed.rig import ROUTES, Rig, offered
from benchmarks.speed.timing import seconds, table
from harte_core import Classifier, passages
from harte_core.gate import Gate
from harte_core.runtime.cpu import CpuRuntime
from harte_core.screen import Screen

_STAGES: dict[str, tuple[object, str]] = {
    "sentences and windows": (passages, "windows"),
    "gate": (Gate, "margins"),
    "tokenising": (passages, "encode"),
    "screen": (Screen, "glance"),
    "network": (CpuRuntime, "run"),
}
_BATCH_CHARACTERS = 8192
_REPLAYED = 65_000


def report(news: News, rig: Rig) -> None:
    spent, calls = _model_stages(news)
    rates = {}
    for store, route in ROUTES.items():
        with rig.harte(store) as harte:
            file = write_lines(harte.folder / "laps.jsonl", news.laps(_REPLAYED))
            rates[route] = _REPLAYED / replay_seconds(harte, news, offered(harte, file))
            assert harte.status()["articles"] == _REPLAYED
    spent["reading, storing and alerting, on SQLite"] = len(news) / rates[ROUTES["SQLite"]]
    with table("stage", "ms an item", "share") as row:
        for stage, taken in spent.items():
            row(stage, f"{1000 * taken / len(news):.2f}", f"{taken / sum(spent.values()):.0%}")
    print(f"For 100 items, the screen reads {100 * calls['screen'] / len(news):.0f} windows,")
    print(f"and the network {100 * calls['network'] / len(news):.0f} windows and sentences.\n")
    with table("without the model", "items a second") as row:
        for route, rate in rates.items():
            row(route, f"{rate:.0f}")


def _model_stages(news: News) -> tuple[dict[str, float], Counter[str]]:
    spent, calls = dict.fromkeys(_STAGES, 0.0), Counter[str]()

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            started = time.perf_counter()
            result = function(*arguments)
            result = list(result) if isinstance(result, Iterator) else result
            spent[stage] += time.perf_counter() - started
            calls[stage] += len(result) if stage == "network" else 1
            return result

        return call

    model = Classifier.load(device="cpu", threads=1)
    # In batches so small that no two stages overlap.
    size = max(_BATCH_CHARACTERS * len(news) // sum(map(len, news.texts)), 1)
    batches = [news.texts[start : start + size] for start in range(0, len(news), size)]
    with ExitStack() as patches:
        for stage, (owner, name) in _STAGES.items():
            patches.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        whole = seconds(lambda: list(map(model.classify, batches)))
    return spent | {"scores and evidence": whole - sum(spent.values())}, calls
