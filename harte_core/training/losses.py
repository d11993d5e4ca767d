"""The terms of HARTE's training objective."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from harte_core.model.decoder import pool_logits
from harte_core.model.harte import CONTRASTIVE, DISTILLED, FUSED, Harte
from harte_core.taxonomy import Taxonomy

_POSITIVE_WEIGHT = 2.0
_CONTRASTIVE_TEMPERATURE = 0.1
_DISTILLATION_TEMPERATURE = 4.0
_PROTOTYPE_MOMENTUM = 0.999


class Batch(NamedTuple):
    ids: Tensor  # [B, T]
    mask: Tensor  # [B, T]
    labels: Tensor  # [B, L], ancestors included
    negated: Tensor  # [B, L]


def label_loss(log_probabilities: Tensor, labels: Tensor) -> Tensor:
    """Binary cross-entropy, summed over labels."""
    log_absent = torch.log(-torch.expm1(log_probabilities.clamp(max=-1e-6)))
    terms = _POSITIVE_WEIGHT * labels * log_probabilities + (1 - labels) * log_absent
    return -terms.sum(-1).mean()


def consistency_loss(logits: Tensor, lineage: Tensor) -> Tensor:
    """By how much labels, before gating, are more probable than their ancestors."""
    probabilities = logits.sigmoid()
    excess = (probabilities[..., :, None] - probabilities[..., None, :]).relu()
    return (excess * lineage).sum(-1).mean()


def _pull_together(similarities: Tensor, positives: Tensor) -> Tensor:
    """Cross-entropy between each row's softmax and its positives. A row with none adds nothing."""
    log_shares = (similarities / _CONTRASTIVE_TEMPERATURE).log_softmax(-1)
    return -((log_shares * positives).sum(-1) / positives.sum(-1).clamp(min=1)).mean()


def supervised_contrastive_loss(points: Tensor, labels: Tensor) -> Tensor:
    """Draws together the items of a batch that share a label."""
    itself = torch.eye(len(points), dtype=torch.bool, device=points.device)
    positives = (labels @ labels.T > 0) & ~itself
    return _pull_together((points @ points.T).masked_fill(itself, -100.0), positives.float())


def prototype_loss(points: Tensor, labels: Tensor, prototypes: Tensor) -> Tensor:
    """Draws items to their labels' prototypes, after moving those towards the items in place."""
    with torch.no_grad():
        counts = labels.sum(0)[:, None]
        moved = prototypes.lerp(labels.T @ points / counts.clamp(min=1), 1 - _PROTOTYPE_MOMENTUM)
        prototypes.copy_(torch.where(counts > 0, moved, prototypes))
    return _pull_together(points @ functional.normalize(prototypes, dim=-1).T, labels)


def distillation_loss(student: Tensor, teacher: Tensor) -> Tensor:
    """Soft labels through a sigmoid a label."""
    heat = _DISTILLATION_TEMPERATURE
    soft = (teacher.detach() / heat).sigmoid()
    return heat**2 * functional.binary_cross_entropy_with_logits(student / heat, soft)


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware. Torch also emulates it, over 100 times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def objective(model: Harte, taxonomy: Taxonomy, batch: Batch, ramp: float) -> Tensor:
    """The loss of one batch. `ramp` rises from 0 to 1 over the first part of training."""
    device = batch.ids.device
    with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
        encoded = model.encode(batch.ids, batch.mask)
    views, primary_logits = (part.float() for part in encoded)
    logits = model.decoder(views, batch.mask)
    points = model.contrastive.project(views[CONTRASTIVE], batch.mask)
    primaries = batch.labels[:, taxonomy.roots]
    primary_shares = primaries / primaries.sum(-1, keepdim=True).clamp(min=1)
    denials = pool_logits(model.denial(views[FUSED]), batch.mask)
    denial_loss = functional.binary_cross_entropy_with_logits(denials, batch.negated)
    return (
        label_loss(model.decoder.log_probabilities(logits), batch.labels)
        + 0.5 * len(taxonomy) * denial_loss
        + 0.1 * functional.cross_entropy(primary_logits, primary_shares)
        + 0.1 * supervised_contrastive_loss(points, batch.labels)
        + 0.1 * prototype_loss(points, batch.labels, model.contrastive.prototypes)
        + 0.3 * ramp * consistency_loss(logits, model.decoder.lineage)
        + 0.7 * ramp * distillation_loss(logits[DISTILLED], logits[FUSED])
    )
