"""A model's card."""

from typing import Any

from harte_core.bundle import Bundle
from harte_core.training.recipe import Recipe

_MEASURES = ("macro_f1", "micro_f1", "alert_precision", "event_recall", "critical_recall", "ece")


def model_card(
    bundle: Bundle, recipe: Recipe, origin: str, rows: int, metrics: dict[str, Any], note: str
) -> str:
    """Markdown. `origin` is what training started from, and `note` the data's source and terms."""
    shape = bundle.shape
    table = "\n".join(
        f"| `{name}` | {metrics[name]:.3f} |" for name in _MEASURES if metrics[name] is not None
    )
    return f"""# {bundle.version}

A HARTE model that gives Chinese news any of {len(bundle.taxonomy.leaves)} labels (`taxonomy.json`).

## Data and terms

{note.strip() or "Not stated by whoever trained it."}

The terms of `{origin}`, which it was trained from, apply too.

## Training

From `{origin}`, for {recipe.epochs} epochs on {rows:,} rows, with seed {recipe.seed}. A trunk of \
{shape.trunk_layers} layers ({shape.trunk_heads} heads, feed-forward width \
{shape.trunk_feed_forward}) feeds three encoders of width {shape.branch_width}. Weights are int8.

## Measures

On {metrics["rows"]:,} further rows of the training files. The network did not train on them, but \
its calibration, thresholds and early exit were fitted with them, so measure it on later news \
with `harte evaluate` before relying on it. `metrics.json` has every measure and label.

| measure | value |
|---|---|
{table}
"""
