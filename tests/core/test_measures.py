import numpy as np
import pytest

from harte_core.metrics import auroc, calibration_error, f1, macro_f1
from harte_core.thresholds import Thresholds, logit
from harte_core.training.calibration import fit_thresholds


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


@pytest.mark.parametrize(("top", "route"), [(0.8, "alert"), (0.79, "review"), (0.09, "none")])
def test_route(top, route):
    assert Thresholds().route(np.array([0.01, top])) == route


def test_platt_scaling_undoes_overconfidence():
    rng = np.random.default_rng(0)
    real = rng.beta(0.3, 0.6, (4000, 2))
    thresholds = fit_thresholds(
        1 / (1 + np.exp(-2 * logit(real) - 1)), rng.random(real.shape) < real
    )
    assert (thresholds.slope, thresholds.intercept) == pytest.approx((0.5, -0.5), abs=0.08)
    assert thresholds.review <= thresholds.label <= thresholds.alert
