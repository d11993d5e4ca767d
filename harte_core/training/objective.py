"""HARTE's and F-HMTC's training objective: the weighted sum of every term."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.metrics import hmd_penalties
from harte_core.model.batch import pad
from harte_core.model.harte import Harte
from harte_core.model.precision import reduced_precision
from harte_core.taxonomy import Taxonomy
from harte_core.training import losses
from harte_core.training.data import Batch, TrainingSet
from harte_core.training.distillation import Distillation
from harte_core.training.recipe import Losses

# For about so many tokens: one view of each of some texts, and then another of each.
Views = Callable[[int], list[list[int]]]


class Objective(nn.Module):
    def __init__(
        self,
        model: Harte,
        taxonomy: Taxonomy,
        data: TrainingSet,
        weights: Losses,
        *,
        teacher: Harte | None = None,
        views: Views | None = None,
    ) -> None:
        super().__init__()
        self.model = model
        self.distillation = Distillation(model, teacher, weights) if teacher else None
        self._data, self._weights, self._views, self._roots = data, weights, views, taxonomy.roots
        parents = [taxonomy.index[label.parent or label.key] for label in taxonomy.labels]
        penalties = torch.tensor(hmd_penalties(taxonomy.ancestry), dtype=torch.float32)
        self.parents = nn.Buffer(torch.tensor(parents), persistent=False)
        self.penalties = nn.Buffer(penalties, persistent=False)

    def forward(self, rows: list[int], progress: float) -> Tensor:
        model, weights, device = self.model, self._weights, self.parents.device
        batch = self._data.batch(rows, device)
        with reduced_precision(device):
            encoded = model.encode(batch.ids, batch.mask)
        views = encoded.views.float()
        logits = model.decoder(views, batch.mask)
        ramp = min(progress / weights.ramp, 1.0) if weights.ramp else 1.0

        loss = self._label_terms(logits, batch, ramp)
        denials = model.decoder.denials(views[-1], batch.mask)
        denial = functional.binary_cross_entropy_with_logits(denials, batch.negated, batch.known)
        loss += weights.denial * denials.shape[1] * denial
        if encoded.primary_logits is not None:
            primaries = batch.labels[:, self._roots]
            shares = primaries / primaries.sum(-1, keepdim=True).clamp(min=1)
            guess = functional.cross_entropy(encoded.primary_logits.float(), shares)
            loss += weights.pre_classifier * guess
        if "contrastive" in encoded.states:
            loss += self._contrastive_terms(encoded.states["contrastive"].float(), batch)
        if self.distillation and weights.distillation:
            loss += weights.distillation * ramp * self.distillation(encoded, logits, batch)
        return loss

    def _label_terms(self, logits: Tensor, batch: Batch, ramp: float) -> Tensor:
        decoder, weights = self.model.decoder, self._weights
        labels, known = batch.labels, batch.known
        log_probabilities = decoder.log_probabilities(logits)
        entropy = losses.label_loss(log_probabilities, labels, known, weights.positives)
        loss = weights.cross_entropy * entropy
        if weights.hmd:
            finest = labels * (labels @ decoder.ancestry == 1)
            loss += weights.hmd * losses.hmd_loss(log_probabilities.exp(), finest, self.penalties)
        if weights.consistency:
            among = decoder.ancestry * known[:, :, None] * known[:, None]
            loss += weights.consistency * ramp * losses.consistency_loss(logits, among)
        if weights.recursive:
            loss += weights.recursive * losses.recursive_regularisation(
                decoder.weight, self.parents
            )
        return loss

    def _contrastive_terms(self, states: Tensor, batch: Batch) -> Tensor:
        encoder, weights, labels = self.model.contrastive, self._weights, batch.labels
        assert encoder
        points, momentum = encoder.project(states, batch.mask), weights.prototype_momentum
        loss = (
            weights.supervised * losses.supervised_contrastive_loss(points, labels)
            + weights.prototype
            * losses.prototype_loss(points, labels, encoder.prototypes, momentum)
            + weights.norm * losses.norm_loss(points, labels, weights.norm_margin)
        )
        if self._views:
            ids, mask = pad(self._views(batch.ids.numel() // 2), states.device)
            with reduced_precision(states.device):
                viewed = encoder(self.model.source(ids, mask), mask)[-1]
            loss += weights.instance * losses.instance_loss(encoder.project(viewed.float(), mask))
        return loss
