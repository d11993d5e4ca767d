"""From a network's outputs to predictions and measures, with outputs that the test dictates."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from harte_core import STARTER, Bundle, Classifier, Evaluation, Example, html_report
from harte_core.report import worst_mistakes
from harte_core.runtime import Output
from harte_core.thresholds import Thresholds
from harte_core.training.calibration import calibrate
from harte_core.training.recipe import Calibration

FILLER = "今日天气晴朗。" * 100


class Dictated:
    """Each word of `scores` and `denials` gives its labels these probabilities."""

    name = "dictated"

    def __init__(self, bundle, scores, denials):
        self.bundle, self.scores, self.denials = bundle, scores, denials

    def run(self, sequences):
        texts = [self.bundle.tokenizer.decode(ids).replace(" ", "") for ids in sequences]
        tokens = np.ones(len(self.bundle.taxonomy), int)
        return [Output(self.row(self.scores, t), tokens, self.row(self.denials, t)) for t in texts]

    def row(self, table, text):
        tree = self.bundle.taxonomy
        found = [tree.encode([[key]])[0] * p for word, (key, p) in table.items() if word in text]
        return np.max([np.zeros(len(tree)), *found], axis=0)


@pytest.fixture(scope="module")
def model():
    bundle = replace(Bundle.load(STARTER), thresholds=Thresholds(), screen=None)

    def make(scores, denials=None, **changes):
        changed = replace(bundle, **changes)
        return Classifier(changed, Dictated(changed, scores, denials or {}))

    return make


@pytest.mark.parametrize(
    ("label", "score", "route", "given"),
    [
        ("loss", 0.81, "alert", True),
        ("loss", 0.79, "review", True),
        ("loss", 0.11, "review", False),
        ("loss", 0.09, "none", False),
        ("debt_default", 0.04, "review", False),
        ("debt_default", 0.02, "none", False),
    ],
)
def test_routes(model, label, score, route, given):
    [prediction] = model({"甲": (label, score)}).classify(["甲"], "full")
    assert (prediction.route, prediction.labels) == (route, (label,) * given)


@pytest.mark.parametrize(
    ("text", "route", "hearsay"),
    [
        ("甲违约，已辟谣。", "review", ()),
        ("网传甲违约。", "alert", ("debt_default",)),
        (f"网传甲违约。{FILLER}甲已辟谣。", "review", ("debt_default",)),
        (f"甲违约。{FILLER}乙已辟谣。", "alert", ()),
        (f"网传乙扩产。{FILLER}甲违约。", "alert", ()),
        (f"网传甲违约，已辟谣。{FILLER}乙违约。", "alert", ()),
    ],
    ids=[
        "denied",
        "rumour",
        "rumour denied later",
        "another's denial",
        "another rumour",
        "fact after a rumour",
    ],
)
def test_denials_and_hearsay(model, text, route, hearsay):
    classifier = model({"违约": ("debt_default", 0.9)}, {"辟谣": ("debt_default", 0.9)})
    [prediction] = classifier.classify([text], "full")
    assert (prediction.route, prediction.hearsay) == (route, hearsay)
    assert prediction.denied == ("debt_default",) * ("辟谣" in text)


def test_an_inner_label_is_given_only_without_its_children(model, starter):
    scores = {"甲": ("credit", 0.9), "乙": ("debt_default", 0.9)}
    taxonomy, gate = starter.taxonomy.allowing(["credit"]), Bundle.load(STARTER).gate
    wider = replace(gate, weights=gate.weights[:, [0, *range(36)]], bias=gate.bias[[0, *range(36)]])
    predictions = model(scores, taxonomy=taxonomy, gate=wider).classify(["甲", "甲乙"], "full")
    assert [p.labels for p in predictions] == [("credit",), ("debt_default",)]


def test_fast_mode_reads_the_quiet_window_that_denies_a_rumour(model):
    classifier = model({"违约": ("debt_default", 0.9)}, {"尾声": ("debt_default", 0.9)})
    [prediction] = classifier.classify([f"网传澜舟实业债券违约。{FILLER}尾声。"], "fast")
    assert (prediction.route, prediction.denied) == ("review", ("debt_default",))


def test_on_a_feed_the_review_cut_keeps_to_its_budget(model):
    rng = np.random.default_rng(0)
    names = map("".join, product("甲乙丙丁戊己庚", repeat=3))
    chances = {f"违约{name}": float(rng.beta(0.4, 2)) for name in names}
    rows = [Example(f"债券{text}", ("loss",) * (rng.random() < p)) for text, p in chances.items()]
    rows += [Example("今日天气晴朗。")] * 1700
    runtime = model({text: ("loss", p) for text, p in chances.items()}).runtime
    shares = {}
    for feed in (False, True):
        cuts = calibrate(runtime.bundle, runtime, rows, Calibration(), feed=feed)
        classifier = Classifier(replace(runtime.bundle, thresholds=cuts), runtime)
        shares[feed] = Evaluation(classifier, rows).measures()["review_share"]
    assert 0.035 < shares[True] <= 0.045 < shares[False]


@pytest.fixture
def evaluation(model):
    scores = {"甲": ("loss", 0.9), "乙": ("penalty", 0.6)}
    rows = [
        Example("甲", ("loss",)),
        Example("甲<script>", ("earnings_decline",), ("loss",)),
        Example("乙"),
        Example("丙", ("debt_default",)),
    ]
    return Evaluation(model(scores), rows, "full")


def test_measures_by_hand(evaluation):
    expected = {
        "macro_f1": (2 / 3) / 4,
        "micro_f1": 2 / 6,
        "macro_f1_all_levels": (2 / 3 + 1) / 7,
        "hamming_loss": 4 / (4 * 35),
        "h_precision": 3 / 6,
        "h_recall": 3 / 6,
        "h_f1": 1 / 2,
        "hc_score": 1,
        "exact_match": 1 / 4,
        "review_share": 1 / 4,
        "alert_precision": 1 / 2,
        "event_recall": 2 / 3,
        "critical_recall": 0,
        "negated_given": 1,
    }
    measures = evaluation.measures()
    assert {name: measures[name] for name in expected} == pytest.approx(expected)


def test_the_report_puts_an_unseen_default_first_and_keeps_news_as_text(evaluation):
    assert [mistake["text"] for mistake in worst_mistakes(evaluation)] == ["丙", "甲<script>", "乙"]
    page = html_report(evaluation)
    assert "甲&lt;script&gt;" in page
    assert "<script" not in page
    assert "Reliability" in page
    assert "Errors caught against review load" in page


def test_the_early_exits_margin_raises_a_score_unless_the_event_is_denied(model):
    text, scores = "甲未能按期偿付到期债券本息，构成违约。", {"甲": ("debt_default", 0.5)}
    stated, denied = (
        model(scores, denials, thresholds=Thresholds(blend=2.0)).classify([text])[0].scores
        for denials in ({}, {"甲": ("debt_default", 1.0)})
    )
    assert stated["debt_default"] > 0.5
    assert denied["debt_default"] == pytest.approx(1 / (1 + np.exp(2)), abs=1e-4)
