"""One-shot removal of a BERT layer's heads and neurons.

Those that the others can best stand in for go first (the optimal brain surgeon's criterion). The
matrix that reads them is then refitted, so that on real text the pruned stack follows the whole.
"""

import torch
from torch import Tensor, nn

from harte_core.model.layers import Layer

_DAMPING = 0.01
_ROUNDS = 12


def _covariance(inputs: Tensor) -> Tensor:
    centred = inputs - inputs.mean(0)
    covariance = centred.T @ centred / len(inputs)
    return covariance + _DAMPING * covariance.diagonal().mean() * torch.eye(len(covariance))


def _choose(weight: Tensor, covariance: Tensor, group: int, count: int) -> Tensor:
    """The `count` input columns of `weight` to keep, in whole groups of `group`."""
    kept = torch.arange(weight.shape[1]).view(-1, group)
    step = -(-(len(kept) - count // group) // _ROUNDS)
    explained = weight @ covariance
    while kept.numel() > count:
        columns, groups = kept.flatten(), torch.arange(len(kept))
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance[columns][:, columns]))
        refitted = (explained[:, columns] @ inverse).T.reshape(len(kept), group, -1)
        blocks = inverse.reshape(len(kept), group, len(kept), group)[groups, :, groups]
        harm = (refitted * torch.linalg.solve(blocks, refitted)).sum((1, 2))
        kept = kept[harm.topk(max(len(kept) - step, count // group)).indices.sort().values]
    return kept.flatten()


def _refit(whole: nn.Linear, pruned: nn.Linear, inputs: Tensor, goal: Tensor, group: int) -> Tensor:
    """Make `pruned` map its share of `inputs` to `goal`, and return the columns that it kept."""
    covariance = _covariance(inputs)
    kept = _choose(whole.weight, covariance, group, pruned.in_features)
    inputs, start = inputs[:, kept], whole.weight[:, kept]
    error = goal - inputs @ start.T
    cross = inputs.T @ (error - error.mean(0)) / len(inputs)
    pruned.weight.copy_(start + torch.linalg.solve(covariance[kept][:, kept], cross).T)
    pruned.bias.copy_(goal.mean(0) - inputs.mean(0) @ pruned.weight.T)
    return kept


def _copy_rows(whole: nn.Linear, pruned: nn.Linear, rows: Tensor) -> None:
    pruned.weight.copy_(whole.weight[rows])
    pruned.bias.copy_(whole.bias[rows])


@torch.no_grad()
def prune_layer(
    whole: Layer, pruned: Layer, ideal: Tensor, actual: Tensor
) -> tuple[Tensor, Tensor]:
    """Fill `pruned` from `whole`, both in evaluation mode.

    `ideal` and `actual` are what the whole and the pruned stack feed this layer for the same
    unpadded texts. Returns what each feeds the next.
    """
    pruned.attention_norm.load_state_dict(whole.attention_norm.state_dict())
    pruned.output_norm.load_state_dict(whole.output_norm.state_dict())

    summed = ideal + whole.merge(whole.attend(ideal, None))
    heads, goal = whole.attend(actual, None).flatten(0, 1), (summed - actual).flatten(0, 1)
    kept = _refit(whole.merge, pruned.merge, heads, goal, whole.head_size)
    inner = whole.merge.in_features
    _copy_rows(whole.qkv, pruned.qkv, torch.cat([kept, kept + inner, kept + 2 * inner]))
    ideal = whole.attention_norm(summed)
    actual = pruned.attention_norm(actual + pruned.merge(heads[:, kept]).view_as(actual))

    summed = ideal + whole.contract(whole.neurons(ideal))
    neurons, goal = whole.neurons(actual).flatten(0, 1), (summed - actual).flatten(0, 1)
    kept = _refit(whole.contract, pruned.contract, neurons, goal, 1)
    _copy_rows(whole.expand, pruned.expand, kept)
    actual = pruned.output_norm(actual + pruned.contract(neurons[:, kept]).view_as(actual))
    return whole.output_norm(summed), actual
