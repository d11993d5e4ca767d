import pytest

from harte_core import HarteError, Label, Taxonomy


def test_encoding_adds_every_ancestor():
    tree = Taxonomy([Label("a", "a"), Label("b", "b", "a"), Label("c", "c", "b"), Label("d", "d")])
    assert tree.encode([["c"], []]).tolist() == [[True, True, True, False], [False] * 4]


def test_a_label_must_follow_its_parent():
    with pytest.raises(HarteError, match="'b' before its parent"):
        Taxonomy([Label("b", "b", "a"), Label("a", "a")])
