"""The sizes and parts of a HARTE network."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from harte_core.errors import HarteError

EncoderName = Literal["contextual", "contrastive", "distilled"]


@dataclass(frozen=True)
class Shape:
    """Up to three encoders, on a shared trunk or, with no trunk layers, each a BERT of its own.

    The defaults are the starter model's. `vocabulary`, `positions`, `width` and `head_size` follow
    the pretrained encoder, and layers cut from it are no larger than its own.
    """

    vocabulary: int = 0
    positions: int = 512
    window: int = 300  # characters
    width: int = 768
    head_size: int = 64
    trunk_layers: int = 12
    trunk_heads: int = 4
    trunk_feed_forward: int = 768
    encoders: tuple[EncoderName, ...] = ("contextual", "contrastive", "distilled")
    branch_width: int = 256
    branch_layers: int = 1
    distilled_layers: int = 1
    branch_heads: int = 4
    branch_feed_forward: int = 512
    risk_embedding: bool = True
    gated_layers: int = 4
    recurrent: bool = True
    projection: int = 128
    # `tokens` scores every token and takes a soft maximum. Both papers read only the `first`.
    pooling: Literal["tokens", "first"] = "tokens"
    prediction_layer: bool = False  # F-HMTC's feed-forward layer before the output
    parent_gating: bool = True
    dropout: float = 0.1
    dropout_samples: int = 10
    uncertainty_gamma: float = 5.0

    def __post_init__(self) -> None:
        if not self.encoders or len(set(self.encoders)) < len(self.encoders):
            raise HarteError("shape.encoders must name at least one encoder, and none twice")
        if self.dropout >= 1:
            raise HarteError("shape.dropout must be under 1")

    def plain_bert(self, layers: int, heads: int, feed_forward: int) -> Self:
        """One encoder with nothing added, at this width and under this decoder."""
        return replace(
            self,
            trunk_layers=0,
            encoders=("distilled",),
            branch_width=self.width,
            distilled_layers=layers,
            branch_heads=heads,
            branch_feed_forward=feed_forward,
        )
