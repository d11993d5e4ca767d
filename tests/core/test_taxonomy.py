import pytest

from harte_core import HarteError, Label, Taxonomy


def test_a_tsv_lists_categories_then_events():
    lines = ["primary,label,label_zh,severity", "credit,default,违约,Critical ", ",,", "legal,suit"]
    tree = Taxonomy.from_tsv("\r\n".join(lines).replace(",", "\t"))
    assert tree.keys == ("credit", "legal", "default", "suit")
    assert tree["default"] == Label("default", "违约", "credit", "critical")
    assert (tree.roots, tree.leaves) == ([0, 1], [2, 3])
    assert tree.severity(["suit", "default"]) == "critical"


def test_encoding_adds_every_ancestor():
    tree = Taxonomy([Label("a", "a"), Label("b", "b", "a"), Label("c", "c", "b"), Label("d", "d")])
    assert tree.encode([["c"], []]).tolist() == [[True, True, True, False], [False] * 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("primary\tlabel\na\tb\na\tb", "'b' twice"),
        ("primary\tlabel\tseverity\na\tb\tdire", "line 2: severity 'dire'"),
        ("primary,label\na,b", "tab-separated"),
        ("", "no labels"),
    ],
)
def test_a_faulty_taxonomy_is_named(text, cause):
    with pytest.raises(HarteError, match=cause):
        Taxonomy.from_tsv(text)
