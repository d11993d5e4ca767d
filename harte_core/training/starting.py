"""A network's first weights: cut from a BERT or a teacher, or carried over from a model."""

from dataclasses import replace

import numpy as np
import torch

from harte_core.model.batch import by_length
from harte_core.model.harte import Harte
from harte_core.model.layers import Layer, Stack, mean_pool
from harte_core.model.precision import reduced_precision
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy
from harte_core.training.data import TrainingSet
from harte_core.training.distillation import uniform_stride
from harte_core.training.pruning import prune_layer

_CENTROID_ROWS = 300


def fitted_to(shape: Shape, bert: Shape) -> Shape:
    """`shape` with the vocabulary and width of the plain `bert`, and no BERT layer larger."""
    follows = ("vocabulary", "positions", "window", "width", "head_size")
    sizes = {name: getattr(bert, name) for name in follows}
    part = "trunk" if shape.trunk_layers else "branch"
    limits = {
        f"{part}_layers": bert.distilled_layers,
        f"{part}_heads": bert.branch_heads,
        f"{part}_feed_forward": bert.branch_feed_forward,
    }
    if not shape.trunk_layers:
        limits["distilled_layers"] = bert.distilled_layers
        sizes["branch_width"] = bert.width
    sizes |= {name: min(getattr(shape, name), limit) for name, limit in limits.items()}
    return replace(shape, **sizes)


@torch.no_grad()
def cut_from(bert: Stack, model: Harte, data: TrainingSet, *, taught: bool) -> None:
    """Fill each of `model`'s BERTs with the first layers of `bert`, pruned where they are smaller.

    A stack that is to be `taught` takes the layers that it will be matched with instead.
    """
    bert.eval()
    for stack in model.eval().berts:
        stack.entry.load_state_dict(bert.entry.state_dict())
        depths = range(1, len(stack.layers) + 1)
        if taught and stack is model.spine:
            wholes = [bert.layers[d - 1] for d in uniform_stride(len(depths), len(bert.layers))]
        else:
            wholes = [bert.layers[d - 1] for d in depths]
        ideal = actual = stack.entry(data.sample(model.shape.positions))
        for whole, layer in zip(wholes, stack.layers, strict=True):
            if _sizes(whole) == _sizes(layer):
                layer.load_state_dict(whole.state_dict(), strict=False)  # its gates stay open
            else:
                ideal, actual = prune_layer(whole, layer, ideal, actual)


def _sizes(layer: Layer) -> tuple[int, int]:
    return layer.merge.in_features, layer.contract.in_features


@torch.no_grad()
def start_at_priors(model: Harte, taxonomy: Taxonomy, data: TrainingSet) -> None:
    """Set the output biases so that each label starts at its frequency."""
    counts = data.labels.sum(0)
    out_of = np.full(len(taxonomy), len(data.labels))
    for i, label in enumerate(taxonomy.labels):
        if label.parent and model.shape.parent_gating:
            out_of[i] = counts[taxonomy.index[label.parent]]
    bias = np.log((counts + 0.5) / (out_of - counts + 0.5))
    if model.shape.pooling == "tokens":
        bias -= np.log(np.mean([len(sequence) for sequence in data.sequences]))
    model.decoder.bias.copy_(torch.tensor(bias))


@torch.no_grad()
def start_risk_rows(model: Harte, taxonomy: Taxonomy, data: TrainingSet) -> None:
    """Set each row of the risk embedding to its class's centroid, relative to all events'."""
    encoder = model.contextual
    if not encoder or not encoder.risk:
        return
    rows = np.flatnonzero(data.labels.any(1))[:_CENTROID_ROWS].tolist()
    batches = [data.batch(b, torch.device("cpu")) for b in by_length(data.sequences, rows, 2048)]
    points = torch.cat(
        [mean_pool(encoder.entry(model.source(b.ids, b.mask)), b.mask) for b in batches]
    )
    members = torch.cat([b.labels[:, taxonomy.roots] for b in batches]).T
    sums = members @ (points - points.mean(0))
    encoder.risk.rows.copy_(sums / members.sum(1, keepdim=True).clamp(min=1))


@torch.no_grad()
def inherit_decoder(teacher: Harte, model: Harte, data: TrainingSet) -> None:
    """Let a student whose trunk was cut from `teacher` start with the teacher's answers.

    Each encoder keeps the directions that the teacher's outputs read, and at first passes them
    through its layers untouched. The outputs are then fitted to the teacher's, token by token.
    """
    theirs, ours = teacher.decoder, model.decoder
    outputs = torch.cat([theirs.weight, theirs.denial.weight])
    for encoder in model.encoders:
        assert isinstance(encoder.entry, torch.nn.Linear)
        width, trunk_width = encoder.entry.weight.shape
        spare = torch.randn(width, trunk_width, generator=torch.Generator().manual_seed(0))
        basis = torch.linalg.qr(torch.cat([outputs, spare])[:width].T).Q.T
        encoder.entry.weight[: len(basis)] = basis
        for layer in encoder.layers:
            for closing in (layer.merge, layer.contract):
                closing.weight.mul_(0.05)
    ids = data.sample(model.shape.positions)
    with reduced_precision(ids.device):
        states, goal = (
            torch.cat([network.encode(part, None).views[-1] for part in ids.chunk(12)]).flatten(
                0, 1
            )
            for network in (model, teacher)
        )
    states, goal = states.float(), goal.float() @ outputs.T
    centred = states - states.mean(0)
    covariance = centred.T @ centred / len(states) + 1e-3 * torch.eye(states.shape[1])
    weight = torch.linalg.solve(covariance, centred.T @ goal / len(states)).T
    bias = torch.cat([theirs.bias, theirs.denial.bias]) + goal.mean(0) - weight @ states.mean(0)
    for fitted, parts in ((weight, "weight"), (bias, "bias")):
        for module, half in zip((ours, ours.denial), fitted.chunk(2), strict=True):
            getattr(module, parts).copy_(half)


@torch.no_grad()
def carry_over(parent: Harte, before: Taxonomy, model: Harte, after: Taxonomy) -> None:
    """Copy `parent` into `model`. Of what has a row a label, only the labels that both have."""

    def rows(old: list[str], new: list[str]) -> tuple[list[int], list[int]]:
        shared = [key for key in new if key in old]
        return [old.index(key) for key in shared], [new.index(key) for key in shared]

    labels = rows(list(before.keys), list(after.keys))
    roots = rows(*([tree.keys[i] for i in tree.roots] for tree in (before, after)))
    by_label = ("decoder.weight", "decoder.bias", "decoder.denial.", "contrastive.prototypes")
    state = model.state_dict()
    for name, tensor in parent.state_dict().items():
        if name.startswith((*by_label, "contextual.risk.")):
            old, new = labels if name.startswith(by_label) else roots
            state[name][new] = tensor[old]
        elif name != "decoder.ancestry":
            state[name].copy_(tensor)
