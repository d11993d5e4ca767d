"""Masked language modelling, with a curriculum and a bias towards the tokens that carry risk."""

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch import Tensor, nn
from torch.nn import functional

from harte_core.metrics import Table
from harte_core.model.batch import pad
from harte_core.model.precision import reduced_precision
from harte_core.tokens import SPECIAL_TOKENS
from harte_core.training.bert import Bert
from harte_core.training.recipe import Pretraining

_FEWEST_MEETINGS = 3
_MASK = SPECIAL_TOKENS.index("[MASK]")


def salience(sequences: list[list[int]], labels: Table, vocabulary: int) -> Tensor:
    """For each token, its highest PMI with a label that it meets often enough, or else 0."""
    distinct = [sorted(set(sequence)) for sequence in sequences]
    starts = np.cumsum([0, *map(len, distinct)])
    layout = (np.ones(starts[-1]), np.concatenate(distinct), starts)
    present = csr_matrix(layout, shape=(len(sequences), vocabulary))
    together = present.T @ labels.astype(float)
    by_chance = np.outer(present.sum(0), labels.mean(0))
    lifts = np.where(together >= _FEWEST_MEETINGS, together / by_chance.clip(min=1e-12), 1)
    return torch.tensor(np.log(lifts.max(1).clip(min=1)), dtype=torch.float32)


def choose(ids: Tensor, weights: Tensor, settings: Pretraining, progress: float) -> Tensor:
    """[B, T], true at the tokens to guess. Spans start by the `weights` of their first tokens."""
    first, last = settings.first_mask_share, settings.last_mask_share
    maskable = ids >= len(SPECIAL_TOKENS)  # padding is one of these too
    wanted = (maskable.sum(1, keepdim=True) * (first + (last - first) * progress)).round()
    # A span grows by each further token with a chance that rises from 0 to a half.
    grows = torch.rand(settings.longest_span, *ids.shape, device=ids.device) < progress / 2
    arrival = torch.empty_like(ids, dtype=torch.float32).exponential_() / weights[ids]
    arrival = reach = arrival.masked_fill(~maskable, torch.inf)
    for further in grows[1:]:
        reach = reach.roll(1, 1).masked_fill(~(further & maskable), torch.inf)
        arrival = arrival.minimum(reach)
    return maskable & (arrival.argsort(dim=1, stable=True).argsort(1) < wanted.clamp(min=1))


class MaskedTokens(nn.Module):
    """The pre-training task."""

    def __init__(
        self, bert: Bert, sequences: list[list[int]], salient: Tensor, settings: Pretraining
    ) -> None:
        super().__init__()
        self.stack, self.head = bert.stack, bert.head
        self._bert, self._sequences, self._settings = bert, sequences, settings
        self.weights = nn.Buffer(1 + settings.pmi * salient, persistent=False)

    def forward(self, rows: list[int], progress: float) -> Tensor:
        ids, mask = pad([self._sequences[row] for row in rows], self.weights.device)
        chosen = choose(ids, self.weights, self._settings, progress)
        # As in BERT: of ten chosen tokens, eight are hidden, one is swapped and one stays.
        fate = torch.rand(ids.shape, device=ids.device)
        shown = torch.where(chosen & (fate < 0.9), torch.randint_like(ids, len(self.weights)), ids)
        shown = shown.masked_fill(chosen & (fate < 0.8), _MASK)
        with reduced_precision(ids.device):
            states = self.stack(shown, mask)[-1][chosen]
            logits = self.head(states, self._bert.embeddings.tokens.weight)
        wrongness = functional.cross_entropy(logits.float(), ids[chosen], reduction="sum")
        return wrongness / chosen.sum().clamp(min=1)
