import gzip
import json
from contextlib import closing

import pytest

from harte_core import STARTER, Example, HarteError, Label, model_taxonomy
from monitor.ingest.file_source import FileSource
from monitor.ingest.files import read_messages
from monitor.ingest.label_tree import read_taxonomy
from monitor.ingest.labelled import read_examples
from monitor.ingest.parse import UnreadableError, parse
from tests.support.news import jsonl
from tests.support.waiting import eventually

ITEMS = [{"id": "001", "text": "澜舟违约,涉及5亿元"}, {"id": "002", "text": "砚川被立案"}]
CSV = 'id,text\r\n001,"澜舟违约,涉及5亿元"\r\n002,砚川被立案\r\n'
FILES = {
    "clean.jsonl": jsonl(ITEMS),
    "windows.jsonl": b"\xef\xbb\xbf" + jsonl(ITEMS).replace(b"\n", b"\r\n\r\n").rstrip(),
    "packed.JSONL.gz": gzip.compress(jsonl(ITEMS)),
    "array.json": json.dumps(ITEMS, indent=2).encode(),
    "lines.json": jsonl(ITEMS),
    "lines.txt": jsonl(ITEMS),
    "bom.csv": CSV.encode("utf-8-sig"),
    "excel.csv": CSV.encode("gb18030"),
    "titled.csv": ("八月快讯,\r\n,\r\n" + CSV + ",\r\n").encode(),
    "semicolons.csv": "ID;Text\n001;澜舟违约,涉及5亿元\n002;砚川被立案\n".encode(),
    "unicode.tsv": "id\t内容\n001\t澜舟违约,涉及5亿元\n002\t砚川被立案\n".encode("utf-16"),
}


def read(folder, name, content):
    (folder / name).write_bytes(content)
    return [parse(message) for message in read_messages(folder / name)]


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_people_save_it(tmp_path, name):
    articles = read(tmp_path, name, FILES[name])
    assert [{"id": a.feed_id, "text": a.text} for a in articles] == ITEMS


def test_a_text_file_is_an_item_a_line(tmp_path):
    articles = read(tmp_path, "a.txt", "澜舟违约\r\n\r\n砚川被立案".encode("gb18030"))
    assert [article.text for article in articles] == ["澜舟违约", "砚川被立案"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"a,b\n1,2\n", "no header"),
        ("a.json", b'[{"text": "a"},', "not valid JSON"),
        ("a.jsonl.gz", gzip.compress(jsonl(ITEMS), mtime=0)[:-12], "not a whole gzip file"),
        ("a.xlsx", b"PK", "save the sheet as CSV"),
    ],
)
def test_an_unreadable_file_names_the_cause(tmp_path, name, content, cause):
    with pytest.raises(HarteError, match=cause):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,b,c", "more cells than columns"),
        ('2,"b', "unexpected end"),
        ('2,"b"c', "expected after"),
    ],
)
def test_a_bad_row_is_unreadable_and_the_next_is_read(tmp_path, row, cause):
    (tmp_path / "a.csv").write_text(f"id,text\n{row}\n3,违约\n")
    bad, good = read_messages(tmp_path / "a.csv")
    assert (bad.offset, bad.value, good.offset, parse(good).text) == (2, row.encode(), 3, "违约")
    with pytest.raises(UnreadableError, match=cause):
        parse(bad)


def test_labels_as_a_list_or_a_cell(tmp_path):
    (tmp_path / "a.csv").write_text("text,labels\n甲,loss；probe\n乙,\n")
    (tmp_path / "a.jsonl").write_bytes(
        jsonl([{"text": "甲", "labels": ["loss", "probe"]}, {"text": "乙", "labels": []}])
    )
    expected = [Example("甲", ("loss", "probe")), Example("乙")]
    assert read_examples(tmp_path / "a.csv") == read_examples(tmp_path / "a.jsonl") == expected


def test_a_row_without_labels_is_not_taken_for_quiet_news(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(jsonl([{"text": "甲", "labels": []}, {"text": "乙"}]))
    with pytest.raises(HarteError, match=r"a\.jsonl:2: no `labels`"):
        read_examples(tmp_path / "a.jsonl")


@pytest.mark.parametrize("delimiter", ",\t;")
def test_a_taxonomy_lists_categories_then_events(tmp_path, delimiter):
    lines = [
        "Primary,label,Label Zh,severity",
        "credit,default,违约,Ｃritical ",
        ",,",
        "legal,suit",
    ]
    text = "\r\n".join(["风险标签", *lines]).replace(",", delimiter)
    (tmp_path / "a.tsv").write_bytes(text.encode("gb18030"))
    tree = read_taxonomy(tmp_path / "a.tsv")
    assert tree.keys == ("credit", "legal", "default", "suit")
    assert tree["default"] == Label("default", "违约", "credit", "critical")
    assert (tree.roots, tree.targets) == ([0, 1], [2, 3])
    assert tree.severity(["suit", "default"]) == "critical"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("primary,label\na,b\na,b", "line 3: 'b' is listed twice"),
        ("primary,label,severity\na,b,dire", "line 2: severity 'dire'"),
        ("primary,label\na,b\n,c", "line 3: the `primary` cell is empty"),
        ("primary,label\nab,c\nAＢ,d", "line 3: 'AＢ' is also spelt 'ab'"),
        ("label,parent\na,\nb,c", "'c', the parent of 'b', leads to no top label"),
        ("label,parent\na,b\nb,a", "leads to no top label"),
        ("label\na####b", "line 2: the label 'a####b' has an empty part"),
        ("primary,label\n", "no labels"),
        ("a,b\n", "no header with a column such as label"),
    ],
)
def test_a_faulty_taxonomy_is_named(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(HarteError, match=cause):
        read_taxonomy(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.txt", "信用##违约##债券\r\n\r\n信用\r\n监管 ## 违约\r\n"),
        ("a.csv", "label\n信用##违约##债券\n监管##违约"),
        ("a.csv", "label,parent,name\nc,b,债券\nb,a,违约\na,,信用\nd,,监管\ne,d,违约"),
    ],
)
def test_a_taxonomy_may_be_of_any_depth(tmp_path, file, text):
    (tmp_path / file).write_text(text, encoding="utf-8-sig")
    tree = read_taxonomy(tmp_path / file)
    paths = {tuple(tree[key].name for key in tree.lineage(tree.keys[i])) for i in tree.targets}
    assert paths == {("信用", "违约", "债券"), ("监管", "违约")}
    assert len(tree) == 5


def test_a_models_own_taxonomy_file_is_read(tmp_path):
    assert read_taxonomy(STARTER / "taxonomy.json").labels == model_taxonomy(STARTER).labels
    (tmp_path / "a.json").write_text('[{"key": "a"}]')
    with pytest.raises(HarteError, match=r"a.json\[0\]\['name'\]"):
        read_taxonomy(tmp_path / "a.json")


def test_labelled_rows_can_be_chosen_by_a_field(tmp_path):
    (tmp_path / "a.csv").write_text("text,Label,sample\n甲,信用##违约,stream\n乙,,other")
    assert read_examples(tmp_path / "a.csv", "sample=stream") == [Example("甲", ("信用##违约",))]
    with pytest.raises(HarteError, match="no rows with sample=none"):
        read_examples(tmp_path / "a.csv", "sample=none")


def next_texts(source):
    return [(m.offset, parse(m).text) for m in eventually(lambda: source.poll(0.05))]


def test_a_followed_file_may_be_half_written_and_rotated(tmp_path):
    path = tmp_path / "news.jsonl"
    path.write_bytes(b'{"text": "a"}\n{"text": ')
    with closing(FileSource(path, follow=True)) as source:
        assert next_texts(source) == [(1, "a")]
        with path.open("ab", buffering=0) as file:
            file.write(b'"b"}')
            assert next_texts(source) == [(2, "b")]
            file.write(b'\n{"text": "c"}\n')
            assert next_texts(source) == [(3, "c")]
        path.rename(tmp_path / "old")
        path.write_bytes(jsonl([{"text": "d" * 99}]))
        assert next_texts(source) == [(1, "d" * 99)]
        assert not source.drained()


@pytest.mark.parametrize("followed", ["news.jsonl", "."])
@pytest.mark.parametrize("replaced", [True, False])
def test_lines_written_just_before_a_rotation_are_read(tmp_path, followed, replaced):
    path = tmp_path / "news.jsonl"
    path.write_bytes(jsonl([{"text": "a"}]))
    with closing(FileSource(tmp_path / followed, follow=True)) as source:
        assert next_texts(source) == [(1, "a")]
        with path.open("ab") as file:
            file.write(jsonl([{"text": "b"}]))
        path.rename(tmp_path / "news.1")
        if replaced:
            path.touch()
        assert next_texts(source) == [(2, "b")]


def test_a_followed_folder_picks_up_new_files_past_a_bad_one(tmp_path):
    (tmp_path / "a.csv").write_text("no,header\n")
    (tmp_path / "notes.md").write_text("not news")
    with closing(FileSource(tmp_path, follow=True)) as source:
        (tmp_path / "b.csv").write_text("text\n违约\n")
        assert next_texts(source) == [(2, "违约")]
