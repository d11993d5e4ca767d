"""Items a second: a BERT-base peer, the model in both modes, and the daemon from file to SQLite.

    python benchmarks/speed.py NEWS_FILE

The peer is bert-base-chinese in ONNX Runtime with int8 weights, on length-sorted batches that are
already tokenised. It and the model read an even sample of the file; the daemon reads all of it.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from transformers import AutoTokenizer, BertForSequenceClassification

from harte_core import Classifier, normalise
from monitor.ingest.files import read_messages
from monitor.ingest.parse import parse

BASE = "google-bert/bert-base-chinese"
SAMPLE = 400


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peer_seconds(texts: list[str], folder: Path) -> float:
    """The better of batches of 1 and of 8."""
    names = ["input_ids", "attention_mask"]
    tokenizer: Any = AutoTokenizer.from_pretrained(BASE)
    encode = partial(tokenizer, padding=True, truncation=True, max_length=512)
    example = encode(texts[:2], return_tensors="pt")
    torch.onnx.export(
        BertForSequenceClassification.from_pretrained(BASE, num_labels=45),
        tuple(example[name] for name in names),
        folder / "bert.onnx",
        input_names=names,
        dynamic_axes={name: {0: "items", 1: "tokens"} for name in names},
        dynamo=False,  # the form that ONNX Runtime's own fusions recognise
    )
    quantize_dynamic(folder / "bert.onnx", folder / "int8.onnx", reduce_range=True)
    session = onnxruntime.InferenceSession(folder / "int8.onnx")
    ordered = sorted(map(normalise, texts), key=len)

    def timed(size: int) -> float:
        starts = range(0, len(ordered), size)
        batches = [encode(ordered[i : i + size], return_tensors="np") for i in starts]
        return seconds(lambda: [session.run(None, {n: b[n] for n in names}) for b in batches])

    return min(map(timed, (1, 8)))


def main(news: Path) -> None:
    texts = [parse(message).text for message in read_messages(news)]
    sample = texts[:: max(len(texts) // SAMPLE, 1)]
    model = Classifier.load(device="cpu")
    with tempfile.TemporaryDirectory() as folder:
        daemon = [sys.executable, "-m", "monitor", "run", "--once", "--as-live", "--source"]
        run = partial(subprocess.run, cwd=folder, env={}, check=True, capture_output=True)
        rates = {
            "BERT-base, ONNX Runtime int8": len(sample) / peer_seconds(sample, Path(folder)),
            "model, full": len(sample) / seconds(lambda: model.classify(sample, "full")),
            "model, fast": len(sample) / seconds(lambda: model.classify(sample, "fast")),
            "daemon, fast, file to SQLite": len(texts)
            / seconds(lambda: run([*daemon, str(news.resolve()), "--data-dir", folder])),
        }
    peer = next(iter(rates.values()))
    for name, rate in rates.items():
        print(f"{name:<32}{rate:8.1f} items/s{rate / peer:7.1f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
