"""The whole network."""

from typing import NamedTuple

from torch import Tensor, nn

from harte_core.model.decoder import HierarchicalDecoder
from harte_core.model.encoders import ContextualEncoder, ContrastiveEncoder, Encoder
from harte_core.model.layers import Embeddings, Layer, Stack
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy


class Encoded(NamedTuple):
    views: Tensor  # [V, B, T, D]; the last is the fused one
    states: dict[str, Tensor]  # each encoder's, in the order of the views
    primary_logits: Tensor | None  # [B, primaries], from the risk embedding's pre-classifier
    spine: list[Tensor]  # the states below and above each layer of `Harte.spine`


class Harte(nn.Module):
    """A shared trunk, the encoders, the hierarchical decoder and the dropout ensemble."""

    def __init__(self, shape: Shape, taxonomy: Taxonomy) -> None:
        super().__init__()
        self.shape = shape
        self.trunk = self.contextual = self.contrastive = self.distilled = None
        if shape.trunk_layers:
            sizes = (shape.width, shape.trunk_heads, shape.trunk_feed_forward)
            layers = (Layer(shape, *sizes) for _ in range(shape.trunk_layers))
            self.trunk = Stack(Embeddings(shape), layers)
        if "contextual" in shape.encoders:
            self.contextual = ContextualEncoder(shape, len(taxonomy.roots))
        if "contrastive" in shape.encoders:
            self.contrastive = ContrastiveEncoder(shape, len(taxonomy))
        if "distilled" in shape.encoders:
            self.distilled = Encoder(shape, shape.distilled_layers)
        self.decoder = HierarchicalDecoder(shape, taxonomy)

    @property
    def encoders(self) -> list[Encoder]:
        return [each for each in (self.contextual, self.contrastive, self.distilled) if each]

    @property
    def berts(self) -> list[Stack]:
        """The stacks that read token ids, and so start from pretrained weights."""
        return [self.trunk] if self.trunk else list(self.encoders)

    @property
    def spine(self) -> Stack | None:
        """The stack whose layers are matched with a teacher's."""
        return self.trunk or self.distilled

    def source(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        """What the encoders read."""
        return self.trunk(ids, mask)[-1] if self.trunk else ids

    def encode(self, ids: Tensor, mask: Tensor | None) -> Encoded:
        spine = self.trunk(ids, mask) if self.trunk else []
        source = spine[-1] if spine else ids
        states, primary_logits = {}, None
        if self.contextual:
            states["contextual"], primary_logits = self.contextual.read(source, mask)
        if self.contrastive:
            states["contrastive"] = self.contrastive(source, mask)[-1]
        if self.distilled:
            trace = self.distilled(source, mask)
            states["distilled"], spine = trace[-1], spine or trace
        views = self.decoder.views(list(states.values()), mask)
        return Encoded(views, states, primary_logits, spine)

    def ensemble(self, logits: Tensor) -> Tensor:
        """Eq. 10 before calibration: [V, B, S, L] dropout samples to [B, L] probabilities."""
        samples = self.decoder.log_probabilities(logits).exp()
        means = samples.mean(2)  # [V, B, L]
        variance = (samples - means[:, :, None]).square().mean(2).sum(-1, keepdim=True)
        shares = (-self.shape.uncertainty_gamma * variance).softmax(0)
        return self.decoder.consistent((shares * means).sum(0))

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """The fields of `runtime.Output`, each [B, L]."""
        views = self.encode(ids, mask).views
        return (
            self.ensemble(self.decoder.sample(views, mask)),
            self.decoder.strongest_tokens(views[-1], mask),
            self.decoder.denials(views[-1], mask).sigmoid(),
        )
