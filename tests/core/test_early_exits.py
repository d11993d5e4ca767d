"""The gate and the screen."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from harte_core import STARTER, Bundle, Classifier, Label, Taxonomy
from harte_core.gate import ngrams
from harte_core.model.batch import pad
from harte_core.model.screen import WIDTH, ScreenNetwork
from harte_core.passages import Chooser
from harte_core.screen import Screen
from harte_core.training import PROFILES
from harte_core.training.export import export_screen
from harte_core.training.gate import feature_matrix
from harte_core.training.screen import screen_for
from tests.core.test_classifier import Dictated
from tests.core.test_starter import TEXTS
from tests.support.news import QUIET, default_notice

BUNDLE = Bundle.load(STARTER)
UNSCREENED = replace(BUNDLE, screen=None)


@given(st.lists(st.text("甲乙丙丁", max_size=8), max_size=6))
def test_features_count_a_known_gram_once_whatever_the_neighbours(texts):
    known = np.unique(ngrams("甲乙丙甲甲", by_word=False))
    idf = np.arange(1, len(known) + 1, dtype=np.float32)
    for text, row in zip(texts, feature_matrix(texts, known, idf, False).toarray(), strict=True):
        expected = idf * np.isin(known, ngrams(text, by_word=False))
        assert row == pytest.approx(expected / (np.linalg.norm(expected) or 1))


def test_the_exported_screen_is_the_one_that_trains_on_padded_batches():
    torch.manual_seed(0)
    network = ScreenNetwork(torch.randn(50, WIDTH), torch.tensor([1.0, 3.0])).eval()
    sequences, margins = [[2, 3], [2, 9, 8, 3], list(range(40))], -torch.rand(3, 3)
    ids, mask = pad(sequences, "cpu")
    padded = (network.logits(ids, margins, mask) + network.log_stakes).logsumexp(-1)
    screen = Screen(export_screen(network), 0)
    served = [glance.suspicion for glance in map(screen.glance, sequences, margins.numpy())]
    assert served == pytest.approx(padded.tolist(), abs=0.05)


def windows_read(bundle, texts, mode="fast"):
    return [len(text.windows) for text in Chooser(bundle).choose(texts, mode)]


def test_the_screen_spares_the_network_and_loses_no_label_of_the_sample(starter):
    assert sum(windows_read(BUNDLE, TEXTS)) < sum(windows_read(UNSCREENED, TEXTS))
    fast, full = (starter.classify(TEXTS, mode) for mode in ("fast", "full"))
    assert [p.labels for p in fast] == [p.labels for p in full]


def test_what_the_screen_holds_back_is_still_ranked_by_uncertainty(starter):
    chosen = zip(TEXTS, Chooser(BUNDLE).choose(TEXTS, "fast"), strict=True)
    held_back = starter.classify([text for text, parts in chosen if parts.guesses])
    assert len({p.uncertainty for p in held_back}) == len(held_back) > 1
    assert {p.route for p in held_back} == {"none"}


def test_no_screen_holds_back_what_the_gate_takes_for_an_event_or_anything_in_full_mode():
    shut = replace(BUNDLE, screen=replace(BUNDLE.screen, cut=1000.0))
    assert windows_read(shut, [default_notice(), QUIET]) == [1, 0]
    assert windows_read(shut, [default_notice(), QUIET], "full") == [1, 1]


def test_a_folder_opens_with_its_screen_or_with_none(tmp_path):
    for name, bundle in (("with", BUNDLE), ("without", UNSCREENED)):
        bundle.save(tmp_path / name, name)
        assert Bundle.load(tmp_path / name).screen == bundle.screen
        assert Classifier.load(tmp_path / name).classify([default_notice()])[0].route == "alert"


def adapted_screen(bundle, texts, word, work):
    runtime = Dictated(bundle, {word: ("debt_default", 1.0)}, {})
    return screen_for(bundle, runtime, texts, [], PROFILES["starter"], BUNDLE, work)


def test_an_adapted_model_keeps_the_screen_but_not_from_what_it_has_learned(tmp_path):
    reads = zip(TEXTS, windows_read(UNSCREENED, TEXTS), windows_read(BUNDLE, TEXTS), strict=True)
    held_back = next(text for text, gated, screened in reads if gated and not screened)
    assert adapted_screen(UNSCREENED, [default_notice()], "违约", tmp_path) == BUNDLE.screen
    screen = adapted_screen(UNSCREENED, [held_back], "", tmp_path)
    assert screen.graph == BUNDLE.screen.graph
    assert windows_read(replace(BUNDLE, screen=screen), [held_back]) == [1]


def test_a_model_with_other_labels_does_not_keep_the_screen(tmp_path):
    wider = Taxonomy([*BUNDLE.taxonomy.labels, Label("launch", "新品")])
    assert adapted_screen(replace(UNSCREENED, taxonomy=wider), TEXTS, "违约", tmp_path) is None
