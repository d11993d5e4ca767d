"""From the encoders' states to label probabilities that respect the tree."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.model.layers import mean_pool
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy

# Pooling adds about log(T) to a logit, and most labels are absent.
_INITIAL_LOGIT = -7.0


def pool_logits(token_logits: Tensor, mask: Tensor | None) -> Tensor:
    """[..., B, T, L] to [..., B, L] by a soft maximum, so that one clause can carry a label."""
    if mask is not None:
        token_logits = token_logits.masked_fill(~mask[..., None], -torch.inf)
    return token_logits.logsumexp(-2)


class HierarchicalDecoder(nn.Module):
    """Fuses the encoders by attention, scores every token, and lets parents gate children."""

    lineage: Tensor
    masks: Tensor

    def __init__(self, shape: Shape, taxonomy: Taxonomy) -> None:
        super().__init__()
        width, keep = shape.branch_width, 1 - shape.dropout
        self.attention = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))
        self.weight = nn.Parameter(torch.randn(len(taxonomy), width) * 0.02)
        self.bias = nn.Parameter(torch.full([len(taxonomy)], _INITIAL_LOGIT))
        self.dropout = nn.Dropout(shape.dropout)
        lineage = taxonomy.encode([[key] for key in taxonomy.keys])
        self.register_buffer("lineage", torch.tensor(lineage, dtype=torch.float32))
        # Fixed masks make an item's uncertainty the same on every run and in every batch.
        self.register_buffer("masks", (torch.rand(shape.dropout_samples, width) < keep) / keep)

    def with_fused(self, encoded: list[Tensor], mask: Tensor | None) -> Tensor:
        """Eq. 9. Returns the views [V, B, T, D]: each encoder's states, then their mixture."""
        summaries = torch.stack([mean_pool(states, mask) for states in encoded])
        shares = self.attention(summaries).softmax(0)[..., None]
        stacked = torch.stack(encoded)
        return torch.cat([stacked, (shares * stacked).sum(0, keepdim=True)])

    def forward(self, views: Tensor, mask: Tensor | None) -> Tensor:
        """[V, B, L] logits of each label given its parent."""
        kept = self.dropout(torch.ones_like(views[:, :, :1]))
        return pool_logits(functional.linear(views * kept, self.weight, self.bias), mask)

    def sample(self, views: Tensor, mask: Tensor | None) -> Tensor:
        """The same under each fixed dropout mask: [V, B, S, L]."""
        thinned = (self.masks[:, None] * self.weight).flatten(0, 1)
        pooled = pool_logits(functional.linear(views, thinned), mask)
        return torch.unflatten(pooled, -1, (len(self.masks), -1)) + self.bias

    def log_probabilities(self, logits: Tensor) -> Tensor:
        """A label's probability is the product along its lineage, so never above its parent's."""
        return -functional.softplus(-logits) @ self.lineage.T

    def strongest_tokens(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """[B, L] the position that speaks most for each label together with its ancestors."""
        support = functional.linear(states, self.lineage @ self.weight)
        if mask is not None:
            support = support.masked_fill(~mask[..., None], -torch.inf)
        return support.argmax(1)
