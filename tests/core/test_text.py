import pytest
from hypothesis import given
from hypothesis import strategies as st

from harte_core import normalise, plain_text
from harte_core.hearsay import is_hearsay
from harte_core.text import sentences, windows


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
    found = [s.original for s in sentences("【澜舟违约】本息5.2亿元。“属实！”其余不详", 300)]
    assert found == ["【澜舟违约】", "本息5.2亿元。", "“属实！”", "其余不详"]


@given(st.lists(st.integers(1, 900), max_size=12))
def test_windows_are_bounded_and_miss_nothing(lengths):
    characters = map(chr, range(0x4E00, 0x9FFF))
    text = "".join("".join(next(characters) for _ in range(n)) + "。" for n in lengths)
    packed = ["".join(s.original for s in window) for window in windows(text, 300)]
    assert all(0 < len(window) <= 300 for window in packed)
    assert set("".join(packed)) == set(text)


@pytest.mark.parametrize(
    ("text", "hearsay"),
    [
        ("知情人士称，澜舟实业拟裁员，消息尚未得到证实。", True),
        ("澜舟实业据悉将裁员一成。", True),
        ("【传澜舟实业拟裁员】", True),
        ("网传澜舟实业裁员，公司回应：属实。", False),
        ("警方发布消息称，已对澜舟实业立案。据悉，涉案金额较大。", False),
        ("据报道，问题被曝光后，当地已对澜舟实业立案。", False),
        ("传统车企澜舟实业未能按期偿付本息。", False),
    ],
)
def test_hearsay(text, hearsay):
    assert is_hearsay(normalise(text)) == hearsay
