"""The optimisation loop."""

import random
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import structlog
import torch
from numpy.typing import NDArray

from harte_core.errors import HarteError
from harte_core.model.batch import by_length, pad
from harte_core.model.harte import Harte
from harte_core.model.layers import mean_pool
from harte_core.taxonomy import Taxonomy
from harte_core.training.checkpoint import load_checkpoint, save_checkpoint
from harte_core.training.losses import Batch, objective
from harte_core.training.recipe import Recipe

_WARM_UP = 0.05
_RAMP = 0.25
_REPORT_STEPS = 25
_CHECKPOINT_STEPS = 100
_CENTROID_ROWS = 300

log = structlog.get_logger()


@dataclass(frozen=True)
class TrainingSet:
    sequences: list[list[int]]
    labels: NDArray[np.bool_]
    negated: NDArray[np.bool_]
    plainly_quiet: NDArray[np.bool_]

    def batch(self, rows: list[int], device: torch.device) -> Batch:
        labels, negated = (
            torch.tensor(table[rows], dtype=torch.float32, device=device)
            for table in (self.labels, self.negated)
        )
        return Batch(*pad([self.sequences[row] for row in rows], device), labels, negated)


@torch.no_grad()
def start_risk_rows(model: Harte, taxonomy: Taxonomy, data: TrainingSet) -> None:
    """Set each row of the risk embedding to its class's centroid, relative to all events'."""
    rows = np.flatnonzero(data.labels.any(1))[:_CENTROID_ROWS].tolist()
    batches = [data.batch(b, torch.device("cpu")) for b in by_length(data.sequences, rows, 2048)]
    points = torch.cat([mean_pool(model.read(b.ids, b.mask), b.mask) for b in batches])
    members = torch.cat([b.labels[:, taxonomy.roots] for b in batches]).T
    sums = members @ (points - points.mean(0))
    model.risk.rows.copy_(sums / members.sum(1, keepdim=True).clamp(min=1))


def fit(
    model: Harte, taxonomy: Taxonomy, data: TrainingSet, recipe: Recipe, checkpoint: Path
) -> None:
    """Train `model` in place, going on from `checkpoint` if that exists."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device).train()
    optimiser = _optimiser(model, recipe)
    rates = [group["lr"] for group in optimiser.param_groups]
    plan = _plan(data, recipe)
    first = load_checkpoint(checkpoint, model, optimiser) if checkpoint.exists() else 0
    mean_rows = sum(map(len, plan)) / len(plan)
    started, losses = time.monotonic(), []
    for step, rows in enumerate(plan[first:], start=first + 1):
        torch.manual_seed(recipe.seed + step)
        progress = step / (len(plan) + 1)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        loss = objective(model, taxonomy, data.batch(rows, device), min(progress / _RAMP, 1))
        if not loss.isfinite():
            raise HarteError(f"the loss is {loss.item()} at step {step}: lower the learning rate")
        # A batch of short texts holds more rows. The square root keeps it from counting for too
        # little without letting it drown the long ones.
        torch.autograd.backward(loss * (len(rows) / mean_rows) ** 0.5)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 10.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % _REPORT_STEPS == 0:
            left = (time.monotonic() - started) / (step - first) * (len(plan) - step)
            recent = round(float(np.mean(losses[-_REPORT_STEPS:])), 3)
            log.info(
                "training", step=step, of=len(plan), loss=recent, minutes_left=round(left / 60)
            )
        if step % _CHECKPOINT_STEPS == 0 or step == len(plan):
            save_checkpoint(checkpoint, model, optimiser, step)
    model.cpu().eval()


def _optimiser(model: Harte, recipe: Recipe) -> torch.optim.Optimizer:
    # Frozen embeddings keep the characters that training never meets in step with the rest.
    model.embeddings.requires_grad_(False)
    trunk = list(model.trunk.parameters())
    # A rare label's row meets few examples, and must grow large on those.
    outputs = [model.decoder.weight, model.decoder.bias, *model.denial.parameters()]
    placed = {*trunk, *outputs}
    others = [p for p in model.parameters() if p.requires_grad and p not in placed]
    groups = [
        {"params": trunk, "lr": recipe.trunk_learning_rate},
        {"params": others, "lr": recipe.learning_rate},
        {"params": outputs, "lr": recipe.output_learning_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=0.01, fused=True)


def _plan(data: TrainingSet, recipe: Recipe) -> list[list[int]]:
    """The rows of every step."""
    rng = random.Random(recipe.seed)
    plan = []
    for _ in range(recipe.epochs):
        quiet = enumerate(data.plainly_quiet)
        rows = [row for row, plain in quiet if not plain or rng.random() < recipe.quiet_share]
        rng.shuffle(rows)
        batches = list(by_length(data.sequences, rows, recipe.batch_tokens))
        rng.shuffle(batches)
        plan += batches
    return plan
