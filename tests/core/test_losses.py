"""Each term of the objective, against values worked out by hand."""

import math
from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from harte_core.training import distillation, losses
from harte_core.training.data import TrainingSet
from harte_core.training.objective import Objective
from harte_core.training.recipe import Losses
from tests.support.networks import random_network
from tests.support.record import TAXONOMY

MASK = torch.tensor([[True, True, False]])


def test_label_loss_weighs_positives():
    said, labels, known = torch.tensor([[0.5, 0.2, 0.9], [1, 0, 0], [1, 1, 0]])[:, None]
    loss = losses.label_loss(said.log(), labels, known, 2)
    assert loss == pytest.approx(-2 * math.log(0.5) - math.log(0.8))


def test_consistency_loss_counts_a_child_above_its_parent():
    ancestry = torch.tensor([[1.0, 0.0], [1.0, 1.0]])
    assert losses.consistency_loss(torch.tensor([0.2, 0.8]).logit(), ancestry) == pytest.approx(0.3)
    assert losses.consistency_loss(torch.tensor([0.8, 0.2]).logit(), ancestry) == 0


def test_hmd_loss():
    penalties = torch.tensor([[1, 0.01], [0.02, 1]])
    loss = losses.hmd_loss(torch.tensor([[0.5, 0.2]]), torch.tensor([[1.0, 0.0]]), penalties)
    assert loss == pytest.approx((0.25 + 0.01 * 0.64 + 0.02 * 0.25 + 0.04) / 2)


def test_recursive_regularisation():
    weight = torch.tensor([[1.0, 0], [1, 2], [4, 2]])
    assert losses.recursive_regularisation(weight, torch.tensor([0, 0, 1])) == (4 + 9) / 2


def test_supervised_contrastive_loss_of_a_pair_and_a_stranger():
    points = torch.tensor([[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]])
    labels = torch.tensor([[1.0], [1.0], [0.0]])
    expected = (math.log(2) + math.log(1 + math.exp(10))) / 3
    assert losses.supervised_contrastive_loss(points, labels) == pytest.approx(expected)


def test_instance_loss_pairs_the_two_halves():
    one, other = [1.0, 0.0], [0.8, 0.6]
    loss = losses.instance_loss(torch.tensor([one, other, one, other]))
    assert loss == pytest.approx(math.log(1 + 2 * math.exp(-2)))


def test_prototype_loss_moves_only_the_prototypes_of_present_labels():
    prototypes = torch.eye(2)
    points, labels = torch.tensor([[0.0, 1.0]]), torch.tensor([[1.0, 0.0]])
    loss = losses.prototype_loss(points, labels, prototypes, 0.999)
    assert_close(prototypes, torch.tensor([[0.999, 0.001], [0.0, 1.0]]))
    assert loss == pytest.approx(math.log(1 + math.exp(10 - 0.01)), abs=1e-4)


def test_norm_loss_counts_a_scattered_label():
    points = torch.tensor([[0.28, 0.96], [0.28, -0.96]])
    labels = torch.tensor([[1.0, 1, 0], [1, 0, 0]])
    assert losses.norm_loss(points, labels, 0.5) == pytest.approx((0.5 - 0.28) / 2)


def test_soft_labels_move_the_student_only():
    student = torch.zeros(1, 1, requires_grad=True)
    teacher = torch.full([1, 1], 4 * math.log(3), requires_grad=True)
    loss = distillation.soft_label_loss(student, teacher, 4)
    loss.backward()
    assert loss.item() == pytest.approx(16 * (0.75 * math.log(1.5) + 0.25 * math.log(0.5)))
    assert student.grad.item() == pytest.approx(4 * (0.5 - 0.75))
    assert teacher.grad is None


def test_hidden_state_loss_skips_padding():
    student = torch.tensor([[[1.0, 1], [3, 1], [9, 9]]])
    assert distillation.hidden_state_loss(student, torch.zeros(1, 3, 2), MASK) == (1 + 5) / 2


def test_attention_maps_are_matched_head_by_head_or_else_on_average():
    first, second = torch.eye(3)[[0, 0, 0]], torch.eye(3)[[1, 1, 2]]
    two, swapped = torch.stack([first, second])[None], torch.stack([second, first])[None]
    assert distillation.attention_map_loss(two, swapped, MASK) == 2
    assert distillation.attention_map_loss(first[None, None], two, MASK) == 0.5


@pytest.mark.parametrize(
    ("student", "teacher", "layers"),
    [(6, 12, [2, 4, 6, 8, 10, 12]), (3, 24, [8, 16, 24]), (3, 2, [1, 2, 2])],
)
def test_layers_are_matched_at_a_uniform_stride(student, teacher, layers):
    assert distillation.uniform_stride(student, teacher) == layers


SETTINGS = {"positives", "norm_margin", "prototype_momentum", "matched_every", "temperature"}
TERMS = [
    f.name for f in fields(Losses) if f.name not in {*SETTINGS, "ramp", "distil_every_encoder"}
]
EVERY_TERM = Losses(**dict.fromkeys(TERMS, 1.0), norm_margin=2, ramp=0.5)


def total(weights, progress=1.0):
    labels = TAXONOMY.encode([["default"], ["default", "probe"], []])
    data = TrainingSet(
        [[2, 7, 3], [2, 8, 9, 3], [2, 6, 3]], labels, labels[::-1], labels | True, np.zeros(3, bool)
    )
    teacher = random_network(trunk_layers=0, branch_width=16, distilled_layers=4)
    views = [[2, 7, 3], [2, 8, 3], [2, 9, 3], [2, 6, 3]]
    objective = Objective(
        random_network(), TAXONOMY, data, weights, teacher=teacher, views=lambda _: views
    )
    return objective([0, 1, 2], progress).item()


@pytest.mark.parametrize("term", TERMS)
def test_each_term_can_be_turned_off(term):
    assert total(replace(EVERY_TERM, **{term: 0})) < total(EVERY_TERM) - 1e-4


def test_consistency_and_distillation_ramp_up():
    without = total(replace(EVERY_TERM, consistency=0, distillation=0))
    assert total(EVERY_TERM, 0) == pytest.approx(without)
    assert total(EVERY_TERM, 0.25) == pytest.approx((without + total(EVERY_TERM, 0.5)) / 2)
