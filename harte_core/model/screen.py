"""The screen's network: dilated convolutions, at a hundredth of HARTE's cost."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.model.layers import mean_pool, soft_maximum

WIDTH = 128
_DILATIONS = (1, 2, 4, 8)
_DROPPED_TOKENS = 0.05
_INITIAL_TOKEN_LOGIT = -6.0
_INITIAL_MARGIN_WEIGHT = 3.0


class ScreenNetwork(nn.Module):
    """`vectors` are [vocabulary, WIDTH]. `stakes` weigh the L target labels against each other."""

    def __init__(self, vectors: Tensor, stakes: Tensor) -> None:
        super().__init__()
        labels = len(stakes)
        self.tokens = nn.Embedding(len(vectors), WIDTH, _weight=vectors)
        # As products over three tokens side by side, they run in int8 like every other layer.
        self.convolutions = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in _DILATIONS)
        self.by_token = nn.Linear(WIDTH, labels)
        self.by_text = nn.Sequential(
            nn.Linear(2 * WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, labels)
        )
        self.by_margin = nn.Parameter(
            functional.pad(torch.eye(labels) * _INITIAL_MARGIN_WEIGHT, (1, 0))
        )
        self.log_stakes = nn.Buffer(stakes.log())
        nn.init.constant_(self.by_token.bias, _INITIAL_TOKEN_LOGIT)

    def logits(self, ids: Tensor, margins: Tensor, mask: Tensor | None) -> Tensor:
        """[B, L] guesses at the logits of HARTE's calibrated scores."""
        states = self.tokens(ids)
        if self.training:
            states = states * (torch.rand_like(states[..., :1]) >= _DROPPED_TOKENS)
        for gap, convolution in zip(_DILATIONS, self.convolutions, strict=True):
            states = _without_padding(states, mask)
            padded = functional.pad(states, (0, 0, gap, gap))
            around = torch.cat([padded[:, : -2 * gap], states, padded[:, 2 * gap :]], -1)
            states = states + functional.gelu(convolution(around))
        peaks = _without_padding(states, mask).amax(1).relu()
        whole: Tensor = self.by_text(torch.cat([peaks, mean_pool(states, mask)], -1))
        clauses = soft_maximum(self.by_token(states).float(), mask)
        return clauses + whole + functional.linear(margins, self.by_margin)

    def forward(self, ids: Tensor, margins: Tensor) -> tuple[Tensor, Tensor]:
        """The fields of `screen.Glance`: [B] and [B, L]."""
        logits = self.logits(ids, margins, None)
        return (logits + self.log_stakes).logsumexp(-1), logits.sigmoid()


def _without_padding(states: Tensor, mask: Tensor | None) -> Tensor:
    return states if mask is None else states * mask[..., None]
