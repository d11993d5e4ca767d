"""BERT's embeddings and layer, with any number of heads and optional head gates."""

import math
from collections.abc import Iterable, Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.shape import Shape

_NORM_EPSILON = 1e-12
_OPEN_GATE_LOGIT = 6.0


def mean_pool(states: Tensor, mask: Tensor | None) -> Tensor:
    """[B, T, D] to [B, D]. Everywhere, `mask` is true at real tokens, or None if all are real."""
    if mask is None:
        return states.mean(1)
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def soft_maximum(logits: Tensor, mask: Tensor | None) -> Tensor:
    """[..., B, T, L] to [..., B, L]. It lets one clause carry a label."""
    if mask is not None:
        logits = logits.masked_fill(~mask[..., None], -torch.inf)
    # This is logsumexp, whose own kernel in ONNX Runtime takes several times as long.
    peaks = logits.detach().amax(-2)
    return (logits - peaks.unsqueeze(-2)).exp().sum(-2).log() + peaks


class Embeddings(nn.Module):
    """Token plus position. BERT's one segment vector is folded into the positions."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.tokens = nn.Embedding(shape.vocabulary, shape.width)
        self.positions = nn.Embedding(shape.positions, shape.width)
        self.norm = nn.LayerNorm(shape.width, _NORM_EPSILON)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, ids: Tensor) -> Tensor:
        positions = self.positions(torch.arange(ids.shape[1], device=ids.device))
        states: Tensor = self.dropout(self.norm(self.tokens(ids) + positions))
        return states


class HeadGate(nn.Module):
    """Eq. 2: how much of each head to let through for this item. It starts open."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.linear = nn.Linear(width, inner)
        nn.init.zeros_(self.linear.weight)
        nn.init.constant_(self.linear.bias, _OPEN_GATE_LOGIT)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        return torch.sigmoid(self.linear(self.norm(mean_pool(states, mask))))[:, None]


class Layer(nn.Module):
    """A post-norm transformer layer."""

    def __init__(
        self, shape: Shape, width: int, heads: int, feed_forward: int, *, gated: bool = False
    ) -> None:
        super().__init__()
        inner = heads * shape.head_size
        self.head_size = shape.head_size
        self.qkv = nn.Linear(width, 3 * inner)
        self.gate = HeadGate(width, inner) if gated else None
        self.merge = nn.Linear(inner, width)
        self.attention_norm = nn.LayerNorm(width, _NORM_EPSILON)
        self.expand = nn.Linear(width, feed_forward)
        self.contract = nn.Linear(feed_forward, width)
        self.output_norm = nn.LayerNorm(width, _NORM_EPSILON)
        self.dropout = nn.Dropout(shape.dropout)

    def _split(self, states: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values, each [B, heads, T, head_size]."""
        qkv: Tensor = self.qkv(states).unflatten(-1, (3, -1, self.head_size))
        return qkv.permute(2, 0, 3, 1, 4).unbind(0)

    def attention_maps(self, states: Tensor, mask: Tensor) -> Tensor:
        """[B, heads, T, T], which `attend` uses without ever storing them."""
        query, key, _ = self._split(states)
        scores = query @ key.mT / math.sqrt(self.head_size)
        return scores.masked_fill(~mask[:, None, None], -torch.inf).softmax(-1)

    def attend(self, states: Tensor, mask: Tensor | None) -> Tensor:
        """Eq. 3 and 4: the heads side by side, before they are merged."""
        query, key, value = self._split(states)
        visible = None if mask is None else mask[:, None, None]
        heads = functional.scaled_dot_product_attention(query, key, value, visible)
        heads = heads.transpose(1, 2).flatten(2)
        return heads if self.gate is None else heads * self.gate(states, mask)

    def neurons(self, states: Tensor) -> Tensor:
        return functional.gelu(self.expand(states))

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        states = self.attention_norm(states + self.merge(self.attend(states, mask)))
        output: Tensor = self.output_norm(
            states + self.dropout(self.contract(self.neurons(states)))
        )
        return output


class Stack(nn.Module):
    """Transformer layers behind an entry. With `Embeddings` as the entry, this is a BERT."""

    def __init__(self, entry: nn.Module, layers: Iterable[Layer]) -> None:
        super().__init__()
        self.entry = entry
        self.layers = cast(Sequence[Layer], nn.ModuleList(layers))

    def ascend(self, states: Tensor, mask: Tensor | None) -> list[Tensor]:
        """The states that enter the first layer, and those that leave each."""
        trace = [states]
        for layer in self.layers:
            trace.append(layer(trace[-1], mask))
        return trace

    def forward(self, source: Tensor, mask: Tensor | None) -> list[Tensor]:
        return self.ascend(self.entry(source), mask)
