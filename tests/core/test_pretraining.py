import math

import numpy as np
import pytest
import torch

from harte_core.training.pretraining import choose, salience
from harte_core.training.recipe import Pretraining

IDS = torch.tensor([[2, *range(5, 105), 3, 0, 0]] * 400)


def chosen(progress, weights=None):
    torch.manual_seed(0)
    return choose(IDS, torch.ones(105) if weights is None else weights, Pretraining(), progress)


def test_salience_is_the_best_pmi_with_a_label():
    sequences = [[5, 6, 6]] * 3 + [[5, 7]] + [[5]] * 8
    labels = np.array([[True]] * 4 + [[False]] * 8)
    # Token 5 is everywhere, 6 comes only with the label, and 7 is too rare to judge.
    assert salience(sequences, labels, 8)[5:].tolist() == pytest.approx([0, math.log(3), 0])


@pytest.mark.parametrize(("progress", "count"), [(0, 10), (0.4, 16), (1, 25)])
def test_the_masked_share_rises_and_spares_special_tokens(progress, count):
    picks = chosen(progress)
    assert (picks.sum(1) == count).all()
    assert not picks[IDS < 5].any()


def test_spans_grow_from_single_tokens():
    def mean_run(picks):
        return picks.sum() / (picks[:, 1:] & ~picks[:, :-1]).sum()

    # Tokens chosen one by one, at a share s, make runs of 1 / (1 - s).
    assert mean_run(chosen(0)) == pytest.approx(1 / 0.9, abs=0.03)
    assert mean_run(chosen(1)) > 1.4 / 0.75


def test_salient_tokens_are_masked_more():
    weights = torch.ones(105).index_fill(0, torch.arange(5, 15), 3)
    shares = chosen(0, weights).float().mean(0)
    assert shares[1:11].mean() / shares[11:101].mean() == pytest.approx(2.7, abs=0.3)
