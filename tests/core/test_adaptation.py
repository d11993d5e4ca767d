"""What `--from` keeps of the starter model when the labels change."""

from dataclasses import replace

import pytest

from harte_core import STARTER, Bundle, Example, HarteError, Label, Taxonomy
from harte_core.training import adaptation
from tests.support.news import COMPANIES, QUIET, default_notice

PARENT = Bundle.load(STARTER)
WIDER = Taxonomy([*PARENT.taxonomy.labels, Label("bill_default", "票据违约", "debt_default")])
ROWS = [Example(f"{name}商票逾期", ("bill_default",)) for name in COMPANIES] + [Example(QUIET)] * 9


@pytest.fixture
def taxonomy():
    return adaptation.adapted_taxonomy(PARENT, WIDER, ROWS)


def test_a_label_that_gains_a_child_can_still_be_given(taxonomy):
    assert {taxonomy.index["debt_default"], taxonomy.index["bill_default"]} < set(taxonomy.targets)


def test_only_new_labels_and_those_that_rows_name_are_trained():
    taught = adaptation.taught(PARENT, WIDER, [Example("", (), ("loss",))])
    keys = {key for key, flag in zip(WIDER.keys, taught, strict=True) if flag}
    assert keys == {"performance", "loss", "bill_default"}


def test_a_label_cannot_move_without_rows():
    labels = [replace(n, parent="legal") if n.key == "loss" else n for n in WIDER.labels]
    with pytest.raises(HarteError, match="need rows: loss"):
        adaptation.adapted_taxonomy(PARENT, Taxonomy(labels), ROWS)


def test_the_early_exit_keeps_its_margins_and_learns_the_new_one(taxonomy):
    labels = taxonomy.encode([row.labels for row in ROWS])
    gate, _ = adaptation.adapted_gate(PARENT, [row.text for row in ROWS], labels, taxonomy)
    default, bill, quiet = gate.margins([default_notice(), "某公司商票逾期", QUIET])
    assert default[:-1] == pytest.approx(PARENT.gate.margins([default_notice()])[0])
    assert bill[-1] > 0 > quiet[-1]
    assert not gate.is_quiet(quiet)  # too few rows to trust a cut


def test_rows_of_one_label_do_not_reset_the_cuts_of_all(taxonomy):
    assert adaptation.kept_thresholds(PARENT, taxonomy, ROWS * 30) == PARENT.thresholds
    every = [Example("", (taxonomy.keys[i],)) for i in taxonomy.targets] * 10
    assert adaptation.kept_thresholds(PARENT, taxonomy, every) is None
