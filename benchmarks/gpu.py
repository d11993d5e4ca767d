"""Checks the CUDA path against the CPU's results, and times it against BERT-base.

    python -m benchmarks.gpu

It needs no file or download, and exits 1 if a check fails. The full-size networks have random
weights. `--device cpu --items 16` rehearses all but the CUDA graphs and transfers.
"""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
import typer
from numpy.typing import NDArray

from benchmarks.bert import Tokenised, bert_base
from benchmarks.speed.timing import seconds, table
from harte_core import STARTER, Bundle, Classifier, Prediction
from harte_core.model.harte import Harte
from harte_core.model.int8 import restore
from harte_core.model.precision import has_bf16
from harte_core.runtime.batched import TorchRuntime
from harte_core.training import PROFILES
from monitor.cli.daemon import DEMO_NEWS
from monitor.ingest.labelled import read_texts

_CHECKED = 200
_ALONE = 40
_PEER_BATCHES = (16, 64, 256)
_SAME_LABELS = 0.97
_MEAN_GAP = 0.02
_BATCH_GAP = 0.01


def main(device: str = "cuda", items: int = 4096) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise SystemExit("torch finds no GPU")
    bundle, demo, bf16 = Bundle.load(STARTER), read_texts(DEMO_NEWS), has_bf16(torch.device(device))
    runtime = TorchRuntime(restore(bundle), device, bf16=bf16)
    print(runtime.name, torch.cuda.get_device_name() if device == "cuda" else "", "\n")
    model = Classifier(bundle, runtime)
    passed = _check(model, demo[: min(items, _CHECKED)])

    # Two sample items are about as long as one of a flash feed.
    rng = random.Random(0)
    texts = ["".join(rng.sample(demo, rng.randint(1, 3))) for _ in range(items)]
    tokens = Tokenised(texts)
    shape = replace(PROFILES["paper"].shape, vocabulary=bundle.shape.vocabulary)
    paper = TorchRuntime(Harte(shape, bundle.taxonomy), device, bf16=bf16)
    peer = _peer_seconds(tokens, device, torch.bfloat16 if bf16 else torch.float32)
    times = {
        "BERT-base, bare": peer,
        "starter network, with transfers": _warm_seconds(partial(runtime.run, tokens.ids)),
        "paper network, with transfers": _warm_seconds(partial(paper.run, tokens.ids)),
        "starter, from text to predictions": _warm_seconds(partial(model.classify, texts, "full")),
    }
    length = sum(map(len, tokens.ids)) // items
    with table(f"items of {length} tokens", "a second", "times its rate", "times its time") as row:
        for name, taken in times.items():
            row(name, f"{items / taken:.0f}", f"{peer / taken:.2f}", f"{taken / peer:.2f}")
    raise typer.Exit(not passed)


def _scores(predictions: list[Prediction]) -> NDArray[np.float64]:
    return np.array([list(prediction.scores.values()) for prediction in predictions])


def _check(model: Classifier, texts: list[str]) -> bool:
    ours, cpu = (m.classify(texts, "full") for m in (model, Classifier.load(device="cpu")))
    alone = [model.classify([text], "full")[0] for text in texts[:_ALONE]]
    same = np.mean([set(a.labels) == set(b.labels) for a, b in zip(ours, cpu, strict=True)])
    gap = np.abs(_scores(ours) - _scores(cpu)).max(1).mean()
    moved = np.abs(_scores(alone) - _scores(ours[:_ALONE])).max()
    checks = (
        ("items with the CPU's labels", same, same >= _SAME_LABELS),
        ("mean of an item's widest gap from the CPU's scores", gap, gap <= _MEAN_GAP),
        ("widest gap between an item alone and in a batch", moved, moved <= _BATCH_GAP),
    )
    with table("check", "value", "") as row:
        for name, value, passed in checks:
            row(name, f"{value:.4f}", "passed" if passed else "FAILED")
    return all(passed for *_, passed in checks)


def _warm_seconds(work: Callable[[], object]) -> float:
    work()
    return seconds(work, runs=3)


def _peer_seconds(tokens: Tokenised, device: str, dtype: torch.dtype) -> float:
    """At its best batch size, with fused attention and its input already on the device."""
    bert = bert_base().to(device, dtype)

    @torch.inference_mode()
    def infer(batches: list[dict[str, torch.Tensor]]) -> object:
        return torch.cat([bert(**batch).logits for batch in batches]).cpu()

    def placed(size: int) -> list[dict[str, torch.Tensor]]:
        batches = tokens.batches(size)
        return [{k: torch.tensor(table, device=device) for k, table in b.items()} for b in batches]

    return min(_warm_seconds(partial(infer, placed(size))) for size in _PEER_BATCHES)


if __name__ == "__main__":
    typer.run(main)
