"""The Python API, the command and the HTTP API, on one headline and on whole files."""

import re
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import httpx

from benchmarks.speed.news import News, write_lines
from benchmarks.speed.rig import Rig
from benchmarks.speed.timing import seconds, table
from harte_core import Classifier
from monitor.api.app import MAX_BODY_BYTES
from tests.support.news import encoded
from tests.support.waiting import eventually

_HEADLINE_RUNS = 21
_numbers = count(1)


def _headline() -> str:
    """One that the network must read, and has not read before."""
    return f"澜舟实业：未能按期兑付{next(_numbers)}亿元债券本息"


def report(news: News, rig: Rig, articles: News | None) -> None:
    inputs = [news, articles] if articles else [news]
    columns = [f"{n.path.name} ({len(n):,} items), s" for n in inputs]
    with rig.harte() as harte, table("", "one headline, ms", *columns) as row:
        harte.set(model__device="cpu")

        def add(name: str, headline: float, files: list[float]) -> None:
            row(name, f"{1000 * headline:.1f}", *(f"{taken:.1f}" for taken in files))

        model = Classifier.load(device="cpu")
        one = seconds(lambda: model.classify([_headline()]), _HEADLINE_RUNS)
        add("Python API", one, [seconds(partial(model.classify, n.texts)) for n in inputs])

        file = write_lines(harte.folder / "one.jsonl", [encoded({"text": _headline()})])
        one = seconds(partial(harte, "classify", file), runs=5)
        files = [seconds(partial(harte, "classify", n.path)) for n in inputs]
        add("harte classify, with its start", one, files)

        with httpx.Client(base_url=_serve(harte), timeout=None, trust_env=False) as client:
            one = seconds(lambda: _post(client, [_headline()]), _HEADLINE_RUNS)
            add("HTTP API", one, [seconds(partial(_post, client, n.texts)) for n in inputs])


def _serve(harte: Any) -> str:
    source: Path = write_lines(harte.folder / "none.jsonl", [])
    worker = harte.start("run", "--source", source)
    return str(eventually(lambda: re.search(r"http://[\d.:]+", worker.log.read_text()))[0])


def _post(client: httpx.Client, texts: list[str]) -> None:
    """In as few requests as halving makes them fit."""
    body = encoded([{"text": text} for text in texts])
    if len(body) > MAX_BODY_BYTES:
        for half in (texts[: len(texts) // 2], texts[len(texts) // 2 :]):
            _post(client, half)
        return
    reply = client.post("/api/classify", content=body, headers={"Content-Type": "application/json"})
    assert len(reply.raise_for_status().json()) == len(texts)
