"""The whole network."""

from typing import NamedTuple

from torch import Tensor, nn

from harte_core.model.decoder import HierarchicalDecoder
from harte_core.model.encoders import ContextualEncoder, ContrastiveEncoder, Encoder, RiskEmbedding
from harte_core.model.layers import Embeddings, Layer
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy

CONTEXTUAL, CONTRASTIVE, DISTILLED, FUSED = range(4)


class Encoded(NamedTuple):
    views: Tensor  # [V, B, T, D]
    primary_logits: Tensor  # [B, primaries], from the risk embedding's pre-classifier


class Harte(nn.Module):
    """A shared trunk, three encoders, the hierarchical decoder and the dropout ensemble."""

    def __init__(self, shape: Shape, taxonomy: Taxonomy) -> None:
        super().__init__()
        self.shape = shape
        self.embeddings = Embeddings(shape)
        self.trunk = nn.ModuleList(
            Layer(shape, shape.width, shape.trunk_heads, shape.trunk_feed_forward)
            for _ in range(shape.trunk_layers)
        )
        self.risk = RiskEmbedding(shape.width, len(taxonomy.roots))
        self.contextual = ContextualEncoder(shape)
        self.contrastive = ContrastiveEncoder(shape, len(taxonomy))
        self.distilled = Encoder(shape)
        self.decoder = HierarchicalDecoder(shape, taxonomy)
        # A training target only: it teaches the encoders to tell a denial from an absence.
        self.denial = nn.Linear(shape.branch_width, len(taxonomy))
        nn.init.constant_(self.denial.bias, -9.0)

    def read(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        """The trunk's states."""
        states: Tensor = self.embeddings(ids)
        for layer in self.trunk:
            states = layer(states, mask)
        return states

    def encode(self, ids: Tensor, mask: Tensor | None) -> Encoded:
        trunk = self.read(ids, mask)
        risk_aware, primary_logits = self.risk(trunk, mask)
        encoded = [
            self.contextual(risk_aware, mask),
            self.contrastive(trunk, mask),
            self.distilled(trunk, mask),
        ]
        return Encoded(self.decoder.with_fused(encoded, mask), primary_logits)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Eq. 10 before calibration: [B, L] probabilities, and each label's strongest token."""
        views = self.encode(ids, mask).views
        samples = self.decoder.log_probabilities(self.decoder.sample(views, mask)).exp()
        means = samples.mean(2)  # [V, B, L]
        variance = (samples - means[:, :, None]).square().mean(2).sum(-1, keepdim=True)
        shares = (-self.shape.uncertainty_gamma * variance).softmax(0)
        return (shares * means).sum(0), self.decoder.strongest_tokens(views[FUSED], mask)
