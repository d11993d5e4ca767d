"""News text as the model reads it: normalised sentences, packed into windows."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import opencc

# Only real tag names: Chinese filings put titles in angle brackets, as in <ST某某重整计划>.
_BLOCK_TAG = re.compile(
    r"</?(?:p|br|hr|div|li|ul|ol|tr|table|h[1-6]|section|article|blockquote|figure|html|body)"
    r"(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_INLINE_TAG = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|font|img|td|th|tbody|thead|sub|sup|small|center|figcaption)"
    r"(?:\s[a-z][\w-]*=[^<>]*)?\s*/?>",
    re.IGNORECASE,
)
# html.unescape alone would also rewrite the "&reg" of "R&D&region".
_ENTITY = re.compile(r"&#?\w{1,10};")
_SENTENCE = re.compile(r"[^。！？；!?;】\n]+[。！？；!?;】”’」]*")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b-\u200f\u2060\ufeff]")
# bert-base-chinese has no token for curly quotes, long dashes or capitals.
_PLAIN_MARKS = str.maketrans("“”‘’—–", "\"\"''--")
_SIMPLIFIER = opencc.OpenCC("t2s")


@dataclass(frozen=True)
class Sentence:
    """A sentence as it was written, and as the model reads it."""

    original: str
    normal: str


def plain_text(markup: str) -> str:
    """Drop HTML tags and invisible characters, and decode entities."""
    text = _INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", markup))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return _INVISIBLE.sub("", text).strip()


def normalise(text: str) -> str:
    """Fold width, case, traditional characters and white space."""
    folded = unicodedata.normalize("NFKC", text).lower().translate(_PLAIN_MARKS)
    return str(_SIMPLIFIER.convert(" ".join(folded.split())))


def sentences(text: str, limit: int) -> Iterator[Sentence]:
    """Split text at sentence ends. One longer than `limit` is cut into overlapping parts."""
    overlap = limit // 6
    for sentence in _SENTENCE.findall(plain_text(text)):
        for start in range(0, max(len(sentence) - overlap, 1), limit - overlap):
            part = sentence[start : start + limit].strip()
            if part:
                yield Sentence(part, normalise(part))


def windows(text: str, limit: int) -> Iterator[list[Sentence]]:
    """Pack all of a text's sentences into windows of at most `limit` characters.

    A window repeats the last sentence of the one before where that fits, because it often names
    the company that the next sentence is about.
    """
    window: list[Sentence] = []
    size = 0
    for sentence in sentences(text, limit):
        length = len(sentence.original)
        if size + length > limit:
            yield window
            carried = len(window[-1].original)
            fits = carried + length <= limit
            window, size = (window[-1:], carried) if fits else ([], 0)
        window.append(sentence)
        size += length
    if window:
        yield window


def joined(window: Iterable[Sentence]) -> str:
    """Sentences as the model reads them."""
    return "".join(sentence.normal for sentence in window)


def normal_text(text: str) -> str:
    """A whole text as the model reads it."""
    return joined(sentences(text, len(text) + 1))
