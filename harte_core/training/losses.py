"""The terms that the labels and the tree give, and the contrastive ones."""

import torch
from torch import Tensor
from torch.nn import functional

_CONTRASTIVE_TEMPERATURE = 0.1


def label_loss(
    log_probabilities: Tensor, labels: Tensor, known: Tensor, positives: float
) -> Tensor:
    """Binary cross-entropy, summed over the `known` labels."""
    log_absent = torch.log(-torch.expm1(log_probabilities.clamp(max=-1e-6)))
    terms = positives * labels * log_probabilities + (1 - labels) * log_absent
    return -(terms * known).sum(-1).mean()


def consistency_loss(logits: Tensor, ancestry: Tensor) -> Tensor:
    """By how much labels, before gating, are more probable than their ancestors."""
    probabilities = logits.sigmoid()
    excess = (probabilities[..., :, None] - probabilities[..., None, :]).relu()
    return (excess * ancestry).sum(-1).mean()


def hmd_loss(probabilities: Tensor, finest: Tensor, penalties: Tensor) -> Tensor:
    """F-HMTC's hierarchical multi-label distance."""
    gaps = finest[..., :, None] - probabilities[..., None, :]
    return (penalties * gaps.square()).sum(-1).mean()


def recursive_regularisation(weight: Tensor, parents: Tensor) -> Tensor:
    """Half the squared distance of each row from its parent's. A root is its own parent."""
    return (weight - weight[parents]).square().sum() / 2


def _pull_together(similarities: Tensor, positives: Tensor) -> Tensor:
    """Cross-entropy between each row's softmax and its positives. A row with none adds nothing."""
    log_shares = (similarities / _CONTRASTIVE_TEMPERATURE).log_softmax(-1)
    return -((log_shares * positives).sum(-1) / positives.sum(-1).clamp(min=1)).mean()


def supervised_contrastive_loss(points: Tensor, labels: Tensor) -> Tensor:
    """Draws together the items of a batch that share a label."""
    itself = torch.eye(len(points), dtype=torch.bool, device=points.device)
    positives = (labels @ labels.T > 0) & ~itself
    return _pull_together((points @ points.T).masked_fill(itself, -100.0), positives.float())


def instance_loss(points: Tensor) -> Tensor:
    """Draws together two views of a text: the first half of `points`, and the second."""
    texts = torch.eye(len(points) // 2, device=points.device)
    return supervised_contrastive_loss(points, torch.cat([texts, texts]))


def _centroids(points: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Each label's in this batch, and whether it has one."""
    counts = labels.sum(0)
    return labels.T @ points / counts.clamp(min=1)[:, None], counts > 0


def prototype_loss(points: Tensor, labels: Tensor, prototypes: Tensor, momentum: float) -> Tensor:
    """Draws items to their labels' prototypes, after moving those towards the items in place."""
    with torch.no_grad():
        centroids, present = _centroids(points, labels)
        moved = prototypes.lerp(centroids, 1 - momentum)
        prototypes.copy_(torch.where(present[:, None], moved, prototypes))
    return _pull_together(points @ functional.normalize(prototypes, dim=-1).T, labels)


def norm_loss(points: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Keeps the centroids that prototypes follow from shrinking, as a scattered label's does."""
    centroids, present = _centroids(points, labels)
    shortfalls: Tensor = (margin - torch.linalg.vector_norm(centroids[present], dim=-1)).relu()
    return shortfalls.sum() / present.sum().clamp(min=1)
