"""The three encoders, each on top of the shared trunk."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.model.layers import Layer, mean_pool
from harte_core.shape import Shape


class Encoder(nn.Module):
    """A narrowing projection and transformer layers. By itself, this is the distilled encoder."""

    def __init__(self, shape: Shape, gated_layers: int = 0) -> None:
        super().__init__()
        sizes = (shape.branch_width, shape.branch_heads, shape.branch_feed_forward)
        self.narrow = nn.Linear(shape.width, shape.branch_width)
        self.layers = nn.ModuleList(
            Layer(shape, *sizes, gated=depth >= shape.branch_layers - gated_layers)
            for depth in range(shape.branch_layers)
        )

    def forward(self, trunk: Tensor, mask: Tensor | None) -> Tensor:
        states: Tensor = self.narrow(trunk)
        for layer in self.layers:
            states = layer(states, mask)
        return states


class RiskEmbedding(nn.Module):
    """Eq. 1: a mixture of one row a primary label, weighed by a shallow pre-classifier."""

    def __init__(self, width: int, primaries: int) -> None:
        super().__init__()
        self.pre_classifier = nn.Linear(width, primaries)
        self.rows = nn.Parameter(torch.zeros(primaries, width))

    def forward(self, trunk: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """The states with the embedding added, and the pre-classifier's logits."""
        logits = self.pre_classifier(mean_pool(trunk, mask))
        return trunk + (logits.softmax(-1) @ self.rows)[:, None], logits


class RecurrentFusion(nn.Module):
    """Eq. 5 to 8: a BiLSTM, mixed with its input by a learned gate."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(width, width // 2, batch_first=True)
        self.backward = nn.LSTM(width, width // 2, batch_first=True)
        self.gate = nn.Linear(2 * width, width)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        behind = _reverse(self.backward(_reverse(states, mask))[0], mask)
        recurrent = torch.cat([self.onward(states)[0], behind], -1)
        gate = torch.sigmoid(self.gate(torch.cat([recurrent, states], -1)))
        return gate * recurrent + (1 - gate) * states


def _reverse(states: Tensor, mask: Tensor | None) -> Tensor:
    """Reverse each item's real tokens. Padding stays behind them, where no LSTM state reads it."""
    if mask is None:
        return states.flip(1)
    steps = torch.arange(states.shape[1], device=states.device)
    order = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)
    return states.gather(1, order[..., None].expand_as(states))


class ContextualEncoder(Encoder):
    """Gated heads in the top layers, then the BiLSTM."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, shape.gated_layers)
        self.fusion = RecurrentFusion(shape.branch_width)

    def forward(self, trunk: Tensor, mask: Tensor | None) -> Tensor:
        states: Tensor = self.fusion(super().forward(trunk, mask), mask)
        return states


class ContrastiveEncoder(Encoder):
    """Adds the unit sphere on which the contrastive losses work, with a prototype a label."""

    prototypes: Tensor

    def __init__(self, shape: Shape, labels: int) -> None:
        super().__init__(shape)
        self.projection = nn.Linear(shape.branch_width, shape.projection)
        self.register_buffer("prototypes", torch.zeros(labels, shape.projection))

    def project(self, states: Tensor, mask: Tensor | None) -> Tensor:
        return functional.normalize(self.projection(mean_pool(states, mask)), dim=-1)
