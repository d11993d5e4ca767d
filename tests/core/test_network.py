import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from harte_core.model.batch import by_length, pad
from harte_core.model.harte import Harte
from harte_core.model.int8 import quantised
from harte_core.model.layers import Layer
from harte_core.shape import Shape
from harte_core.training import losses
from harte_core.training.pruning import prune_layer
from tests.support.record import TAXONOMY

SHAPE = Shape(50, 40, 16, 4, 2, 2, 24, 8, 1, 2, 16, projection=4)
SEQUENCES = st.lists(st.lists(st.integers(0, 49), min_size=2, max_size=40), min_size=1, max_size=5)


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    model = Harte(SHAPE, TAXONOMY).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter.normal_(0, 0.4)
    return model


@given(SEQUENCES)
def test_padding_changes_nothing(network, sequences):
    together, _ = network(*pad(sequences, "cpu"))
    alone = torch.cat([network(torch.tensor([sequence]))[0] for sequence in sequences])
    assert_close(together, alone)


@given(SEQUENCES)
def test_no_label_is_more_probable_than_its_parent(network, sequences):
    probabilities, _ = network(*pad(sequences, "cpu"))
    for child in TAXONOMY.leaves:
        parent = TAXONOMY.index[TAXONOMY.labels[child].parent]
        assert (probabilities[:, child] <= probabilities[:, parent]).all()


def test_a_doubtful_parent_gates_a_sure_child(network):
    logits = torch.tensor([0.2, 0.5, 0.8, 0.5, 0.5, 0.5]).logit()
    gated = network.decoder.log_probabilities(logits).exp()
    assert_close(gated, torch.tensor([0.2, 0.5, 0.16, 0.25, 0.25, 0.25]))


def test_the_ensemble_trusts_the_steadier_view(network, monkeypatch):
    steady, shaky = [0.2, 0.2], [0.4, 0.8]  # variances 0 and 0.04
    logits = torch.full([2, 1, 2, 6], -40.0)
    logits[:, 0, :, 0] = torch.tensor([steady, shaky]).logit()
    monkeypatch.setattr(network.decoder, "sample", lambda *_: logits)
    shaky_share = 1 / (1 + math.exp(5 * 0.04))
    expected = 0.2 * (1 - shaky_share) + 0.6 * shaky_share
    assert network(torch.tensor([[1, 2]]))[0][0, 0] == pytest.approx(expected, abs=1e-6)


def test_head_gates_start_open():
    gated, plain = Layer(SHAPE, 16, 2, 24, gated=True).eval(), Layer(SHAPE, 16, 2, 24).eval()
    plain.load_state_dict(gated.state_dict(), strict=False)
    states = torch.randn(2, 5, 16)
    assert_close(gated(states, None), plain(states, None), atol=0.01, rtol=0)


def test_linear_weights_cannot_saturate_a_processor_without_vnni(network):
    stored = quantised(network).state_dict()
    widest = max(t.abs().max().item() for name, t in stored.items() if name.endswith(".columns"))
    assert 0 < 2 * 255 * widest <= 32767


def test_pruning_drops_copies_and_keeps_the_function():
    torch.manual_seed(0)
    shape = replace(SHAPE, head_size=8)
    whole, pruned = Layer(shape, 32, 2, 16).eval(), Layer(shape, 32, 1, 8).eval()
    with torch.no_grad():
        for tensor in (whole.qkv.weight, whole.qkv.bias):
            heads = tensor.view(3, 2, -1)
            heads[:, 1] = heads[:, 0]
        for tensor in (whole.expand.weight, whole.expand.bias):
            tensor[8:] = tensor[:8]
    seen, unseen = torch.randn(60, 10, 32), torch.randn(4, 10, 32)
    prune_layer(whole, pruned, seen, seen)
    assert_close(pruned(unseen, None), whole(unseen, None), atol=0.03, rtol=0)


@given(SEQUENCES, st.integers(1, 100))
def test_batches_by_length_keep_every_row_and_the_budget(sequences, budget):
    groups = list(by_length(sequences, range(len(sequences)), budget))
    assert sorted(row for group in groups for row in group) == list(range(len(sequences)))
    for group in groups:
        assert len(group) == 1 or len(group) * max(len(sequences[row]) for row in group) <= budget


def test_label_loss_weighs_positives_twice():
    loss = losses.label_loss(torch.tensor([[0.5, 0.2]]).log(), torch.tensor([[1.0, 0.0]]))
    assert loss == pytest.approx(-2 * math.log(0.5) - math.log(0.8))


def test_consistency_loss_counts_a_child_above_its_parent():
    lineage = torch.tensor([[1.0, 0.0], [1.0, 1.0]])
    assert losses.consistency_loss(torch.tensor([0.2, 0.8]).logit(), lineage) == pytest.approx(0.3)
    assert losses.consistency_loss(torch.tensor([0.8, 0.2]).logit(), lineage) == 0


def test_supervised_contrastive_loss_of_a_pair_and_a_stranger():
    points = torch.tensor([[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]])
    labels = torch.tensor([[1.0], [1.0], [0.0]])
    expected = (math.log(2) + math.log(1 + math.exp(10))) / 3
    assert losses.supervised_contrastive_loss(points, labels) == pytest.approx(expected)


def test_only_the_prototypes_of_present_labels_move():
    prototypes = torch.eye(2)
    losses.prototype_loss(torch.tensor([[0.0, 1.0]]), torch.tensor([[1.0, 0.0]]), prototypes)
    assert_close(prototypes, torch.tensor([[0.999, 0.001], [0.0, 1.0]]))


def test_distillation_moves_the_student_only():
    student, teacher = torch.zeros(1, requires_grad=True), torch.full([1], 4.0, requires_grad=True)
    losses.distillation_loss(student, teacher).backward()
    assert student.grad.item() == pytest.approx(4 * (0.5 - 1 / (1 + math.exp(-1))))
    assert teacher.grad is None
