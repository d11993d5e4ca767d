"""The three encoders. Each reads the trunk's states or, where there is no trunk, token ids."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.model.layers import Embeddings, Layer, Stack, mean_pool
from harte_core.shape import Shape

_CLOSED_FUSION_LOGIT = -2.0


class Encoder(Stack):
    """By itself, this is the distilled encoder."""

    def __init__(self, shape: Shape, layers: int, gated_layers: int = 0) -> None:
        sizes = (shape.branch_width, shape.branch_heads, shape.branch_feed_forward)
        super().__init__(
            nn.Linear(shape.width, shape.branch_width) if shape.trunk_layers else Embeddings(shape),
            (Layer(shape, *sizes, gated=depth >= layers - gated_layers) for depth in range(layers)),
        )


class RiskEmbedding(nn.Module):
    """Eq. 1: a mixture of one row a primary label, weighed by a shallow pre-classifier."""

    def __init__(self, width: int, primaries: int) -> None:
        super().__init__()
        self.pre_classifier = nn.Linear(width, primaries)
        self.rows = nn.Parameter(torch.zeros(primaries, width))

    def forward(self, states: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """The states with the embedding added, and the pre-classifier's logits."""
        logits = self.pre_classifier(mean_pool(states, mask))
        return states + (logits.softmax(-1) @ self.rows)[:, None], logits


class RecurrentFusion(nn.Module):
    """Eq. 5 to 8: a BiLSTM, mixed with its input by a learned gate."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(width, width // 2, batch_first=True)
        self.backward = nn.LSTM(width, width // 2, batch_first=True)
        self.gate = nn.Linear(2 * width, width)
        # Mostly closed, or an untrained LSTM would halve what the pretrained layers say.
        nn.init.constant_(self.gate.bias, _CLOSED_FUSION_LOGIT)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        states = states.float()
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
    """The risk embedding, gated heads in the top layers, then the BiLSTM."""

    def __init__(self, shape: Shape, primaries: int) -> None:
        super().__init__(shape, shape.branch_layers, shape.gated_layers)
        self.risk = RiskEmbedding(shape.branch_width, primaries) if shape.risk_embedding else None
        self.fusion = RecurrentFusion(shape.branch_width) if shape.recurrent else None

    def read(self, source: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """Its states, and the logits of the risk embedding's pre-classifier."""
        states, logits = self.entry(source), None
        if self.risk:
            states, logits = self.risk(states, mask)
        states = self.ascend(states, mask)[-1]
        return self.fusion(states, mask) if self.fusion else states, logits


class ContrastiveEncoder(Encoder):
    """Adds the unit sphere on which the contrastive losses work, with a prototype a label."""

    prototypes: Tensor

    def __init__(self, shape: Shape, labels: int) -> None:
        super().__init__(shape, shape.branch_layers)
        self.projection = nn.Linear(shape.branch_width, shape.projection)
        self.register_buffer("prototypes", torch.zeros(labels, shape.projection))

    def project(self, states: Tensor, mask: Tensor | None) -> Tensor:
        return functional.normalize(self.projection(mean_pool(states, mask)), dim=-1)
