"""From the encoders' states to label probabilities that respect the tree."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.model.layers import mean_pool, soft_maximum
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy

_INITIAL_DENIAL_LOGIT = -10.0


class HierarchicalDecoder(nn.Module):
    """Fuses the encoders by attention, scores the labels, and lets parents gate children."""

    ancestry: Tensor
    masks: Tensor

    def __init__(self, shape: Shape, taxonomy: Taxonomy) -> None:
        super().__init__()
        width, keep = shape.branch_width, 1 - shape.dropout
        self.shape = shape
        self.attention = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))
        self.prediction: nn.Module = nn.Identity()
        if shape.prediction_layer:
            self.prediction = nn.Sequential(nn.Linear(width, width), nn.Tanh())
        self.weight = nn.Parameter(torch.randn(len(taxonomy), width) * 0.02)
        self.bias = nn.Parameter(torch.zeros(len(taxonomy)))
        # It teaches the encoders to tell a denial from an absence.
        self.denial = nn.Linear(width, len(taxonomy))
        nn.init.constant_(self.denial.bias, _INITIAL_DENIAL_LOGIT)
        self.dropout = nn.Dropout(shape.dropout)
        self.register_buffer("ancestry", torch.tensor(taxonomy.ancestry, dtype=torch.float32))
        # Fixed masks make an item's uncertainty the same on every run and in every batch.
        masks = (torch.rand(shape.dropout_samples, width) < keep) / keep
        self.register_buffer("masks", masks if shape.dropout_samples > 1 else torch.ones(1, width))

    def views(self, encoded: list[Tensor], mask: Tensor | None) -> Tensor:
        """Eq. 9. Returns [V, B, T, D]: each encoder's states and, of several, their mixture."""
        stacked = torch.stack([states.float() for states in encoded])
        if len(encoded) > 1:
            first = self.shape.pooling == "first"
            summaries = torch.stack([s[:, 0] if first else mean_pool(s, mask) for s in stacked])
            shares = self.attention(summaries).softmax(0)[..., None]
            stacked = torch.cat([stacked, (shares * stacked).sum(0, keepdim=True)])
        views: Tensor = self.prediction(stacked)
        return views

    def _pool(self, token_logits: Tensor, mask: Tensor | None) -> Tensor:
        """[..., B, T, L] to [..., B, L]."""
        first = self.shape.pooling == "first"
        return token_logits[..., 0, :] if first else soft_maximum(token_logits, mask)

    def forward(self, views: Tensor, mask: Tensor | None) -> Tensor:
        """[V, B, L] logits. Under parent gating, each is of a label given its parent."""
        kept = self.dropout(torch.ones_like(views[:, :, :1]))
        return self._pool(functional.linear(views * kept, self.weight, self.bias), mask)

    def sample(self, views: Tensor, mask: Tensor | None) -> Tensor:
        """The same under each fixed dropout mask: [V, B, S, L]."""
        thinned = (self.masks[:, None] * self.weight).flatten(0, 1)
        if self.shape.pooling == "first":
            views = views[:, :, :1]
        pooled = self._pool(functional.linear(views, thinned), mask)
        return torch.unflatten(pooled, -1, (len(self.masks), -1)) + self.bias

    def denials(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """[B, L] logits that the text denies or lifts each event."""
        return self._pool(self.denial(states), mask)

    def log_probabilities(self, logits: Tensor) -> Tensor:
        """Under parent gating, a label's probability is the product along its lineage."""
        own = -functional.softplus(-logits)
        return own @ self.ancestry.T if self.shape.parent_gating else own

    def consistent(self, probabilities: Tensor) -> Tensor:
        """Without gating, a label is raised to its most probable descendant."""
        if self.shape.parent_gating:
            return probabilities
        return (probabilities[..., None] * self.ancestry).amax(-2)

    def strongest_tokens(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """[B, L] the position that speaks most for each label, with the ancestors that gate it."""
        rows = self.ancestry @ self.weight if self.shape.parent_gating else self.weight
        support = functional.linear(states, rows)
        if mask is not None:
            support = support.masked_fill(~mask[..., None], -torch.inf)
        # [CLS] and [SEP] gather the whole text, and so point at no sentence of it.
        last = states.shape[1] - 1 if mask is None else mask.sum(1, keepdim=True) - 1
        steps = torch.arange(states.shape[1], device=states.device)[None]
        return support.masked_fill(((steps == 0) | (steps == last))[..., None], -1e9).argmax(1)
