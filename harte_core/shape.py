"""The sizes of a HARTE network."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """A trunk of pruned BERT layers, shared by three narrow encoders.

    The defaults are the starter model's. `vocabulary`, `positions`, `width` and `head_size` follow
    the pretrained encoder.
    """

    vocabulary: int = 0
    positions: int = 512
    width: int = 768
    head_size: int = 64
    trunk_layers: int = 8
    trunk_heads: int = 6
    trunk_feed_forward: int = 1152
    branch_width: int = 256
    branch_layers: int = 1
    branch_heads: int = 4
    branch_feed_forward: int = 512
    gated_layers: int = 4
    projection: int = 128
    dropout: float = 0.1
    dropout_samples: int = 10
    uncertainty_gamma: float = 5.0
