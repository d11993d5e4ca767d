"""Cross-validated hF on F-HMTC's 7-level tree, with and without its loss and its regulariser.

    python benchmarks/deep_tree.py FHMTC_FOLDER WORK_FOLDER [SETTING=VALUE ...]

The network is the `fhmtc` profile's, shrunk for two cores by `SMALL`; further settings override it.
"""

import csv
import json
import sys
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from harte_core import Classifier, Example, Label, Taxonomy, evaluate
from harte_core.training import PROFILES, Corpus, overridden, train
from harte_core.training.stages import digest
from monitor.config import LogSettings
from monitor.logs import configure_logs

FOLDS = 3
SMALL = [
    *("base=", "scratch_layers=1", "shape.width=128", "shape.head_size=32", "shape.window=150"),
    *("student.epochs=12", "student.batch_tokens=1024", "student.pretrained_rate=1e-3"),
    *("student.new_rate=2e-3", "student.output_rate=1e-2"),
]
CROSS_ENTROPY = ["losses.hmd=0", "losses.cross_entropy=1"]
VARIANTS = {
    "hmd+recursive": [],
    "hmd": ["losses.recursive=0"],
    "entropy+recursive": CROSS_ENTROPY,
    "entropy": [*CROSS_ENTROPY, "losses.recursive=0"],
}


def read_tree(path: Path) -> Taxonomy:
    """Breadth first, as the label columns are. Names repeat, so ids are the keys."""
    nodes = json.loads(path.read_bytes())["children"]
    for node in nodes:
        nodes += node["children"]
    return Taxonomy(
        [Label(str(n["classId"]), n["className"], str(n["parentId"] or "") or None) for n in nodes]
    )


def main(data: Path, work: Path, settings: list[str]) -> None:
    configure_logs(LogSettings(level="error"))
    taxonomy = read_tree(data / "fmc_event_category_json.json")
    with (data / "fmc_test.csv").open(encoding="utf-8", newline="") as file:
        texts = [f"{row['title']}。{row['content']}" for row in csv.DictReader(file)]
    rows = [
        Example(text, tuple(taxonomy.keys[i] for i in np.flatnonzero(columns)))
        for text, columns in zip(texts, np.loadtxt(data / "fmc_y_test.csv"), strict=True)
    ]
    taxonomy = taxonomy.allowing(taxonomy.keys)
    print(f"{'':<20}{'hP':>7}{'hR':>7}{'hF':>7}{'its sd':>8}{'HMDScore':>10}")
    for name, variant in VARIANTS.items():
        recipe = overridden(PROFILES["fhmtc"], SMALL + settings + variant)
        folds = []
        for fold in range(FOLDS):
            folder, unseen = work / f"{digest(recipe)}-{fold}", rows[fold::FOLDS]
            if not folder.exists():
                train(Corpus(rows, evaluation=unseen), taxonomy, folder, recipe)
            folds.append(evaluate(Classifier.load(folder), unseen))
        precision, recall, f1, hmd = (
            [measures[key] or 0 for measures in folds]
            for key in ("h_precision", "h_recall", "h_f1", "hmd_score")
        )
        print(
            f"{name:<20}{fmean(precision):7.3f}{fmean(recall):7.3f}{fmean(f1):7.3f}"
            f"{stdev(f1):8.3f}{fmean(hmd):10.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
