"""What the speed costs in accuracy."""

from pathlib import Path

import numpy as np

from benchmarks.speed.timing import table
from harte_core import STARTER, Bundle, Classifier, Evaluation, shown
from harte_core.model.int8 import restore
from harte_core.runtime.batched import TorchRuntime
from harte_core.runtime.cpu import CpuRuntime
from monitor.ingest.labelled import read_examples

_MEASURES = ("micro_f1", "macro_f1", "event_recall", "critical_recall")


def report(labelled: Path) -> None:
    rows, bundle = read_examples(labelled), Bundle.load(STARTER)
    # Not `Classifier.load`, whose model would remember a text that it has read.
    int8 = Classifier(bundle, CpuRuntime(bundle))
    floating = Classifier(bundle, TorchRuntime(restore(bundle), "cpu"))
    fast, full = Evaluation(int8, rows), Evaluation(int8, rows, "full")
    runs = {"int8, fast": fast, "int8, full": full, "fp32, fast": Evaluation(floating, rows)}
    with table("", *_MEASURES) as row:
        for name, evaluation in runs.items():
            measures = evaluation.measures()
            row(name, *(shown(measures[key]) for key in _MEASURES))
    right = full.given & full.truth
    lost = int((right & ~fast.given).sum())
    print(
        f"fast loses {lost} of the {right.sum()} correct events of full: {lost / right.sum():.2%}"
    )
    alone = [list(int8.classify([row.text])[0].scores.values()) for row in rows]
    together = [list(prediction.scores.values()) for prediction in fast.predictions]
    gap = np.abs(np.subtract(alone, together)).max()
    print(f"Between an item alone and in a batch, a score moves by at most {gap:.4f}.\n")
