import pytest
from hypothesis import given
from hypothesis import strategies as st

from harte_core import normalise, plain_text
from harte_core.text import WINDOW_CHARACTERS, sentences, windows


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("＊ＳＴ澜舟評級由AAA下調", "*st澜舟评级由aaa下调"),
        ("“２３澜舟０１”　違約", '"23澜舟01" 违约'),
    ],
)
def test_forms_of_one_text_are_read_alike(written, read):
    assert normalise(written) == read


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<p>澜舟<a href="/x">实业</a>&nbsp;违约</p>', "澜舟实业\xa0违约"),
        ("违\u200b约\0", "违约"),
        ("关于<ST澜舟重整计划>的公告", "关于<ST澜舟重整计划>的公告"),
        ("市净率<1且A<B 股价>2元", "市净率<1且A<B 股价>2元"),
        ("R&D&region", "R&D&region"),
    ],
)
def test_markup_goes_and_text_stays(markup, text):
    assert plain_text(markup) == text


def test_a_headline_is_a_sentence_and_decimals_are_not_split():
    found = [s.original for s in sentences("【澜舟违约】本息5.2亿元。“属实！”其余不详")]
    assert found == ["【澜舟违约】", "本息5.2亿元。", "“属实！”", "其余不详"]


@given(st.lists(st.integers(1, 900), max_size=12))
def test_windows_are_bounded_and_miss_nothing(lengths):
    characters = map(chr, range(0x4E00, 0x9FFF))
    text = "".join("".join(next(characters) for _ in range(n)) + "。" for n in lengths)
    packed = ["".join(s.original for s in window) for window in windows(text)]
    assert all(0 < len(window) <= WINDOW_CHARACTERS for window in packed)
    assert set("".join(packed)) == set(text)
