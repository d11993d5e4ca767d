"""A model's card."""

from typing import Any

from harte_core.bundle import Bundle
from harte_core.training.recipe import Recipe

_MEASURES = ("macro_f1", "micro_f1", "alert_precision", "event_recall", "critical_recall", "ece")


def model_card(
    bundle: Bundle, recipe: Recipe, origin: str, rows: int, metrics: dict[str, Any], note: str
) -> str:
    """Markdown. `origin` is what training started from, and `note` the data's source and terms."""
    stages = {
        "pre-training": recipe.pretraining,
        "teacher": recipe.teacher,
        "student": recipe.student,
    }
    epochs = ", ".join(f"{name} {stage.epochs}" for name, stage in stages.items() if stage.epochs)
    short = f" Each stage was cut to {recipe.max_steps} steps." if recipe.max_steps else ""
    terms = f"The terms of `{origin}`, which it was trained from, apply too." if origin else ""
    table = "\n".join(
        f"| `{name}` | {metrics[name]:.3f} |" for name in _MEASURES if metrics[name] is not None
    )
    return f"""# {bundle.version}

A HARTE model that gives news any of {len(bundle.taxonomy.targets)} labels (`taxonomy.json`).

## Data and terms

{note.strip() or "Not stated by whoever trained it."}

{terms}

## Training

On {rows:,} rows, with seed {recipe.seed}. Epochs: {epochs}.{short} `recipe.json` has every \
setting, and `shape.json` the network's sizes. Weights are int8.

## Measures

On {metrics["rows"]:,} further rows. The network did not train on them, but \
its calibration and thresholds were fitted on them, so measure it on later news \
with `harte evaluate` before relying on it. `metrics.json` has every measure and label.

| measure | value |
|---|---|
{table}
"""
