import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from harte_core import Taxonomy, metrics
from harte_core.metrics import auroc, calibration_error, f1, macro_f1
from harte_core.thresholds import Thresholds, logit
from harte_core.training.calibration import fit_thresholds, label_cuts

TREE = Taxonomy.from_paths(["a##b##c", "d"])


def test_f1_by_hand():
    truth = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 0]], bool)
    given = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0]], bool)
    assert f1(truth, given) == pytest.approx(4 / 7)
    assert macro_f1(truth, given) == pytest.approx((0.8 + 0) / 2)


def test_calibration_error_by_hand():
    truth, scores = np.array([1, 0, 1, 1], bool), np.array([0.95, 0.95, 0.35, 0.01])
    assert calibration_error(truth, scores) == pytest.approx((0.9 + 0.65) / 3)


def test_auroc_counts_ties_half():
    assert auroc(np.array([1, 1, 0, 0], bool), np.array([0.9, 0.5, 0.5, 0.1])) == 0.875
    assert auroc(np.array([False]), np.array([0.1])) is None


def test_uncertainty_is_the_chance_of_any_wrong_label():
    assert Thresholds().uncertainty(np.array([0.9, 0.2, 0.0])) == pytest.approx(1 - 0.9 * 0.8)


def test_platt_scaling_undoes_overconfidence():
    rng = np.random.default_rng(0)
    real = rng.beta(0.3, 0.6, (4000, 2))
    said = 1 / (1 + np.exp(-2 * logit(real) - 1))
    cuts = fit_thresholds(said, rng.random(real.shape) < real, np.zeros_like(real))
    assert (cuts.slope, cuts.intercept) == pytest.approx((0.5, -0.5), abs=0.08)
    assert cuts.critical <= cuts.review <= cuts.label <= cuts.alert


def test_platt_scaling_by_hand():
    cuts = Thresholds(slope=2, intercept=-1, blend=0.5)
    assert cuts.calibrate(np.array([0.75]), np.array([2.0])) == pytest.approx(9 / 10)


def test_a_labels_own_cut_is_half_its_expected_f1():
    scores = np.array([[0.9, 0.1], [0.1, 0.1]])
    assert label_cuts(scores) == pytest.approx([1.8 / 2 / 2, 0.4 / 2.2 / 2], abs=1e-3)


def test_hc_score_counts_labels_without_their_ancestors():
    given = np.array([[1, 1, 1, 0], [0, 1, 0, 1], [0, 0, 0, 0]], bool)
    assert metrics.hc_score(given, TREE.ancestry) == pytest.approx(1 - (1 / 2) / 3)


def test_coverage_error_is_the_rank_of_the_last_true_label():
    truth = np.array([[1, 0, 1], [0, 1, 0], [0, 0, 0]], bool)
    scores = np.array([[0.9, 0.5, 0.1], [0.1, 0.8, 0.2], [0.3, 0.2, 0.1]])
    assert metrics.coverage_error(truth, scores) == (2 + 0) / 2


def test_hmd_penalties_by_hand():
    alpha = metrics.hmd_penalties(TREE.ancestry)
    assert alpha[2] == pytest.approx([0.0002 * 1.21, 0.0002 * 1.1, 1, 0.01])
    assert alpha[0] == pytest.approx([1, 0.0003 * 1.1, 0.0003 * 1.21, 0.01])


@given(arrays(bool, (2, 3, 4)))
def test_hmd_score_is_the_authors_double_sum(tables):
    truth, said = tables
    gaps = truth[:, :, None].astype(float) - said[:, None, :]
    expected = 1 - np.tanh(1000 * (metrics.hmd_penalties(TREE.ancestry) * gaps**2).mean())
    assert metrics.hmd_score(truth, said, TREE.ancestry) == pytest.approx(expected)


def test_errors_caught_against_review_load():
    load, caught = metrics.errors_caught(np.array([0, 1, 1], bool), np.array([0.5, 0.9, 0.1]))
    assert (load * 3, caught) == (pytest.approx([0, 1, 2, 3]), pytest.approx([0, 0.5, 0.5, 1]))
