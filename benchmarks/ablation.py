"""HARTE on the paper's task, whole and without each of its parts.

    python benchmarks/ablation.py DAGUAN_FOLDER WORK_FOLDER [VARIANT ...]

The folder holds train.csv, dev.csv and unlabelled.csv. Every variant has the `scratch` profile and
one seed. Variants share the stages that they have in common, and a finished one is not run again.
"""

import sys
from dataclasses import replace
from pathlib import Path

from harte_core import Bundle, Classifier, Label, Taxonomy, evaluate
from harte_core.runtime import open_runtime
from harte_core.training import PROFILES, Corpus, overridden, train
from harte_core.training.calibration import calibrate
from harte_core.training.run import split
from monitor.config import LogSettings
from monitor.ingest.labelled import read_examples, read_texts
from monitor.logs import configure_logs

VARIANTS = {
    "whole": [],
    "no-contrastive": [f"losses.{n}=0" for n in ("instance", "supervised", "prototype", "norm")],
    "no-gating": ["shape.parent_gating=false", "losses.consistency=0"],
    "no-ensemble": ["shape.encoders=contextual", "shape.dropout_samples=0"],
    "no-distillation": ["losses.distillation=0"],
    "plain-masking": [
        f"pretraining.{setting}"
        for setting in ("pmi=0", "longest_span=1", "first_mask_share=0.15", "last_mask_share=0.15")
    ],
}


def main(data: Path, work: Path, names: list[str]) -> None:
    configure_logs(LogSettings())
    rows, dev = read_examples(data / "train.csv"), read_examples(data / "dev.csv")
    corpus = Corpus(rows, read_texts(data / "unlabelled.csv"), evaluation=dev)
    # A label is written `primary-secondary`.
    parents = {key: key.partition("-")[0] for row in rows for key in row.labels}
    taxonomy = Taxonomy(
        [Label(key, key) for key in sorted(set(parents.values()))]
        + [Label(key, key, parent) for key, parent in sorted(parents.items())]
    )
    print(f"{'':<18}{'macro-F1':>10}{'all levels':>12}{'micro-F1':>10}{'unblended':>11}")
    for name in names or VARIANTS:
        recipe = overridden(PROFILES["scratch"], VARIANTS[name])
        if not (work / name).exists():
            train(corpus, taxonomy, work / name, recipe, work=work / "stages")
        bundle = Bundle.load(work / name)
        runtime = open_runtime(bundle, "auto", None)
        held = split(corpus, taxonomy, recipe)[1]
        alone = calibrate(bundle, runtime, held, replace(recipe.calibration, blend=False))
        shipped, network = (
            evaluate(Classifier(each, runtime), dev)
            for each in (bundle, replace(bundle, thresholds=alone))
        )
        print(
            f"{name:<18}{shipped['macro_f1']:10.3f}{shipped['macro_f1_all_levels']:12.3f}"
            f"{shipped['micro_f1']:10.3f}{network['macro_f1']:11.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
