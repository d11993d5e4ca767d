"""The three signals that a student takes from its teacher."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.model.harte import Encoded, Harte
from harte_core.model.precision import reduced_precision
from harte_core.training.data import Batch
from harte_core.training.recipe import Losses


def uniform_stride(student: int, teacher: int) -> list[int]:
    """The teacher's layer for each of the student's, both counted from 1."""
    return [-(-depth * teacher // student) for depth in range(1, student + 1)]


def soft_label_loss(student: Tensor, teacher: Tensor, temperature: float) -> Tensor:
    """The divergence of logits through a sigmoid a label, summed over labels."""
    student, teacher = student / temperature, teacher.detach() / temperature
    gaps = functional.softplus(student) - functional.softplus(teacher)
    return temperature**2 * (gaps - teacher.sigmoid() * (student - teacher)).sum(-1).mean()


def hidden_state_loss(student: Tensor, teacher: Tensor, mask: Tensor) -> Tensor:
    """The mean squared error over real tokens."""
    return ((student.float() - teacher.float()).square().mean(-1) * mask).sum() / mask.sum()


def attention_map_loss(student: Tensor, teacher: Tensor, mask: Tensor) -> Tensor:
    """The squared distance between each real token's attention in the two, head by head.

    Where the numbers of heads differ, their means are compared.
    """
    student, teacher = student.float(), teacher.float()
    if student.shape[1] != teacher.shape[1]:
        student, teacher = student.mean(1, keepdim=True), teacher.mean(1, keepdim=True)
    return ((student - teacher).square().sum(-1).mean(1) * mask).sum() / mask.sum()


class Distillation(nn.Module):
    """Holds the learned projections. The teacher is no part of its state."""

    def __init__(self, student: Harte, teacher: Harte, weights: Losses) -> None:
        super().__init__()
        self._pair, self._weights = (student, teacher.eval().requires_grad_(False)), weights
        assert teacher.spine
        layers = len(student.spine.layers) if student.spine else 0
        pairs = list(enumerate(uniform_stride(layers, len(teacher.spine.layers)), 1))
        self._depths = pairs[:: -weights.matched_every]
        self.projections = nn.ModuleList()
        for _ in self._depths:
            projection = nn.Linear(student.shape.width, teacher.shape.width, bias=False)
            nn.init.eye_(projection.weight)
            self.projections.append(projection)

    def forward(self, encoded: Encoded, logits: Tensor, batch: Batch) -> Tensor:
        """`encoded` and `logits` are the student's for `batch`."""
        (student, teacher), weights, mask = self._pair, self._weights, batch.mask
        with torch.no_grad(), reduced_precision(mask.device):
            taught = teacher.to(mask.device).encode(batch.ids, mask)
        if not weights.distil_every_encoder and student.distilled:
            logits = logits[list(encoded.states).index("distilled")]
        soft = teacher.decoder(taught.views.float(), mask)[-1]
        with reduced_precision(mask.device):
            layers = sum(self._layer_terms(encoded.spine, taught.spine, mask))
        soft_labels = weights.soft_labels * soft_label_loss(logits, soft, weights.temperature)
        return soft_labels + layers / max(len(self._depths), 1)

    def _layer_terms(
        self, ours: list[Tensor], theirs: list[Tensor], mask: Tensor
    ) -> Iterator[Tensor]:
        (student, teacher), weights = self._pair, self._weights
        for (low, high), projection in zip(self._depths, self.projections, strict=True):
            assert student.spine and teacher.spine
            if weights.hidden_states:
                error = hidden_state_loss(projection(ours[low]), theirs[high], mask)
                yield weights.hidden_states * error
            if weights.attention_maps:
                maps = student.spine.layers[low - 1].attention_maps(ours[low - 1], mask)
                goal = teacher.spine.layers[high - 1].attention_maps(theirs[high - 1], mask)
                yield weights.attention_maps * attention_map_loss(maps, goal, mask)
