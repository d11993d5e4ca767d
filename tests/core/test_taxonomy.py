import pytest

from harte_core import Example, HarteError, Label, Taxonomy, distinct_labels
from harte_core.examples import resolved
from tests.support.record import TAXONOMY

DEEP = Taxonomy.from_paths(["信用##违约##债券", "信用##其他", "监管##其他"])


def test_encoding_adds_every_ancestor():
    tree = Taxonomy([Label("a", "a"), Label("b", "b", "a"), Label("c", "c", "b"), Label("d", "d")])
    assert tree.encode([["c"], []]).tolist() == [[True, True, True, False], [False] * 4]


def test_a_label_must_follow_its_parent():
    with pytest.raises(HarteError, match="'b' before its parent"):
        Taxonomy([Label("b", "b", "a"), Label("a", "a")])


@pytest.mark.parametrize(
    "written", ["default", "Default", "债务违约", "信用##债务违约", "credit##default"]
)
def test_a_label_may_be_written_as_its_key_its_name_or_a_path(written):
    [row] = resolved([Example("", ("credit", written))], TAXONOMY)
    assert row.labels == ("default",)


def test_a_name_that_repeats_needs_its_path():
    assert resolved([Example("", ("债券",))], DEEP)[0].labels == ("信用##违约##债券",)
    with pytest.raises(HarteError, match="'其他' could be any of 信用##其他, 监管##其他"):
        resolved([Example("", ("其他",))], DEEP)


def test_an_inner_label_is_a_target_only_if_allowed():
    allowed = DEEP.allowing(["信用##违约", "信用##其他"])
    assert {allowed.keys[i] for i in set(allowed.targets) - set(DEEP.targets)} == {"信用##违约"}


def test_spaces_and_commas_part_labels_only_where_the_parts_are_labels():
    rows = [Example("", (n,)) for n in ("并购、重组", "Debt Default", "质押", "减持", "质押、减持")]
    tree = Taxonomy.from_paths(distinct_labels(rows))
    assert tree.keys == ("Debt Default", "减持", "并购、重组", "质押")
    assert resolved(rows, tree)[-1].labels == ("质押", "减持")
