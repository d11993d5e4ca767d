"""The optimisation loop that every stage runs, on one device or several."""

import math
import random
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from statistics import fmean

import structlog
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from torch import nn

from harte_core.errors import HarteError
from harte_core.model.decoder import HierarchicalDecoder
from harte_core.model.layers import Embeddings, Stack
from harte_core.training.checkpoint import load_average, load_checkpoint, save_checkpoint
from harte_core.training.recipe import Stage

_WARM_UP = 0.05
_REPORT_SECONDS = 20
_CHECKPOINT_SECONDS = 120

log = structlog.get_logger()


def devices() -> Accelerator:
    """This process's place among those that `accelerate launch` started, if it did."""
    cpu = not torch.cuda.is_available()
    unused = DistributedDataParallelKwargs(find_unused_parameters=True)
    # The others wait while the first one back-translates.
    patient = InitProcessGroupKwargs(backend=None, timeout=timedelta(days=1))
    # Each task chooses its own precision.
    return Accelerator(cpu=cpu, mixed_precision="no", kwargs_handlers=[unused, patient])


def fit(
    task: nn.Module,
    batches: list[list[int]],
    stage: Stage,
    checkpoint: Path,
    seed: int,
    averaged: Sequence[float] = (1.0,),
) -> None:
    """Train `task` in place, going on from `checkpoint` if that exists.

    `task(rows, progress)` is a batch's loss. Each step gives every device one batch. The result is
    the mean of the weights at the `averaged` shares of the run.
    """
    accelerator = devices()
    rank, ranks = accelerator.process_index, accelerator.num_processes
    steps = math.ceil(len(batches) / ranks)
    marks = {min(max(round(share * steps), 1), steps) for share in averaged} or {steps}
    snapshots = {mark: checkpoint.with_suffix(f".{mark}.safetensors") for mark in sorted(marks)}
    optimiser = _optimiser(task.to(accelerator.device).train(), stage)
    rates = [group["lr"] for group in optimiser.param_groups]
    if all(path.exists() for path in snapshots.values()):
        first = steps
    else:
        first = load_checkpoint(checkpoint, task, optimiser) if checkpoint.exists() else 0
    shared = accelerator.prepare_model(task)
    mean_rows = fmean(map(len, batches))
    started = reported = saved = time.monotonic()
    losses = []
    for step in range(first + 1, steps + 1):
        place = (step - 1) * ranks + rank
        rows, progress = batches[place % len(batches)], step / (steps + 1)
        torch.manual_seed(seed * 1_000_003 + place)
        random.seed(seed * 1_000_003 + place)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        loss = shared(rows, progress)
        if not loss.isfinite():
            raise HarteError(f"the loss is {loss.item()} at step {step}: lower the learning rate")
        # A batch of short texts holds more rows. The square root keeps it from counting for too
        # little without letting it drown the long ones.
        accelerator.backward(loss * (len(rows) / mean_rows) ** 0.5)
        nn.utils.clip_grad_norm_(task.parameters(), 10.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        if not accelerator.is_main_process:
            continue
        losses.append(loss.item())
        now = time.monotonic()
        if now - reported > _REPORT_SECONDS or step in (first + 1, steps):
            left = round((now - started) / (step - first) * (steps - step) / 60, 1)
            log.info(
                "training", step=step, of=steps, loss=round(fmean(losses), 3), minutes_left=left
            )
            reported, losses = now, []
        if step in snapshots:
            save_checkpoint(snapshots[step], task, None, step)
        if now - saved >= _CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, task, optimiser, step)
            saved = time.monotonic()
    accelerator.wait_for_everyone()
    load_average(list(snapshots.values()), task.cpu().eval())
    accelerator.wait_for_everyone()
    checkpoint.unlink(missing_ok=True)


def _optimiser(task: nn.Module, stage: Stage) -> torch.optim.Optimizer:
    rates = dict.fromkeys(task.parameters(), stage.new_rate)
    task.requires_grad_(True)
    for part in task.modules():
        if isinstance(part, HierarchicalDecoder):
            outputs = [part.weight, part.bias, *part.denial.parameters()]
            rates |= dict.fromkeys(outputs, stage.output_rate)
        if isinstance(part, Stack) and isinstance(part.entry, Embeddings):
            for piece in (part.entry, *part.layers):
                pretrained = [p for name, p in piece.named_parameters() if "gate" not in name]
                rates |= dict.fromkeys(pretrained, stage.pretrained_rate)
            part.entry.requires_grad_(not stage.frozen_embeddings)
            # A shallow BERT keeps at least half of its layers to learn with.
            for layer in part.layers[: min(stage.frozen_layers, len(part.layers) // 2)]:
                layer.requires_grad_(False)
    groups = [
        {"params": [p for p in rates if rates[p] == rate and p.requires_grad], "lr": rate}
        for rate in dict.fromkeys(rates.values())
    ]
    return torch.optim.AdamW(groups, weight_decay=stage.weight_decay, fused=True)
