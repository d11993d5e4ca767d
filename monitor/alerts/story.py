"""Whether an article only repeats one that has been alerted. When in doubt, it does not."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import Self

from harte_core import normalise
from monitor.companies import companies_in

_LEAD_CHARACTERS = 400
# The share of character pairs that two tellings have in common when they are about ...
_SAME_COMPANY_OVERLAP = 0.4  # ... the same named companies: a rewrite will do
_UNNAMED_OVERLAP = 0.8  # ... anyone else: it must be the same words
# The characters that must agree on each side of a difference for it to be a swap.
_CONTEXT = 3

_HEARSAY = re.compile("网传|据传|传闻|传言|传出|知情人士|消息人士|消息称")
_CONFIRMED = re.compile("证实|属实|公告称|公告[,，]")
_UNCONFIRMED = re.compile(r"(?:[未不没无]|有待|是否)\w{0,8}?(?:证实|属实)")
# What a feed adds to a story, or words differently without changing it.
_WRAPPING = re.compile(
    r"(?:^|(?<=[】。]))[\u4e00-\u9fff]{2,6}\d+月\d+日[电讯]"
    r"|\([^()]{2,12}\)$|\(\d{4,6}(?:\.[a-z]{2})?\)"
    r"|(?:\d+月\d+日)?(?:[早午晚]间)?(?:发布|披露)?公告称?"
    r"|表示|宣布|消息|报道|显示|人民币|本?公司|[称据已将于的了其]"
)
_PUNCTUATION = re.compile(r"(?<!\d)\.|[^\w.%]")
_FIGURE = re.compile(r"(\d+(?:\.\d+)?)([万亿]*)(?:[美港欧日韩]?元|股)")
_MULTIPLES = {"": 1, "万": 1e4, "亿": 1e8, "万亿": 1e12}
_BOND = re.compile(
    r"(?<!\d)\d\d[\u4e00-\u9fff]{2,4}(?:mtn|scp|cp|ppn|[a-z])?\d{1,3}(?![\d.年月日%])"
)
_STAGE = re.compile(
    "申请|受理|裁定|批准|一审|二审|终审|再审|事先告知|决定书|留置|拘留|逮捕|公诉|判处|摘牌|轮候|拍卖|再次"
)


def is_hearsay(text: str) -> bool:
    return bool(_HEARSAY.search(text)) and not _CONFIRMED.search(_UNCONFIRMED.sub("", text))


@dataclass(frozen=True)
class Telling:
    """One article's account of its events."""

    words: str  # its lead and supporting sentences, bare of wrapping and punctuation
    pairs: frozenset[str]
    companies: frozenset[str]
    codes: frozenset[str]
    amounts: frozenset[float]
    bonds: frozenset[str]
    stages: frozenset[str]

    @classmethod
    @lru_cache(maxsize=4096)
    def of(cls, text: str, evidence: tuple[str, ...]) -> Self:
        lead = text[:_LEAD_CHARACTERS]
        gist = "。".join([lead, *(s for s in dict.fromkeys(evidence) if s not in lead)])
        normal = re.sub(r"(?<=\d),(?=\d{3})", "", normalise(gist))
        words, companies = _bare(normal), companies_in(gist)
        return cls(
            words=words,
            pairs=_pairs(words),
            companies=frozenset(_bare(normalise(company.name)) for company in companies),
            codes=frozenset(company.code[:6] for company in companies if company.code),
            amounts=frozenset(float(n) * _MULTIPLES.get(m, 1) for n, m in _FIGURE.findall(normal)),
            bonds=frozenset(_BOND.findall(normal)),
            stages=frozenset(_STAGE.findall(normal)),
        )


def repeats(new: Telling, told: Telling) -> bool:
    """Whether someone who has read `told` would learn of no other occurrence from `new`."""
    shared = len(new.pairs & told.pairs)
    if new.companies or told.companies:
        similar = (
            shared >= _SAME_COMPANY_OVERLAP * min(len(new.pairs), len(told.pairs))
            and all(name in told.words for name in new.companies)
            and all(name in new.words for name in told.companies)
        )
    else:
        similar = shared >= _UNNAMED_OVERLAP * min(len(new.pairs), len(told.pairs))
    return (
        similar
        and new.stages <= told.stages
        and (new.codes <= told.codes or not told.codes)
        and (new.bonds <= told.bonds or not told.bonds)
        and not _other_amounts(new, told)
        and not _has_swap(new.words, told.words)
    )


def _bare(normal: str) -> str:
    return _PUNCTUATION.sub("", _WRAPPING.sub("", normal))


def _pairs(words: str) -> frozenset[str]:
    return frozenset(words[i : i + 2] for i in range(len(words) - 1))


def _other_amounts(new: Telling, told: Telling) -> bool:
    """Both give amounts, and none agree even as rounded."""
    agree = any(abs(a - b) <= 0.005 * max(a, b) for a in new.amounts for b in told.amounts)
    return bool(new.amounts and told.amounts) and not agree


def _has_swap(new: str, told: str) -> bool:
    """Whether the same wording has something else filled in: a name, a figure or a period."""
    edge = "\0" * _CONTEXT
    new, told = edge + new + edge, edge + told + edge
    blocks = SequenceMatcher(None, new, told, autojunk=False).get_matching_blocks()
    blocks = [block for block in blocks if block.size >= _CONTEXT]
    for before, after in pairwise(blocks):
        ours = slice(before.a + before.size, after.a)
        theirs = slice(before.b + before.size, after.b)
        if 0 < len(new[ours]) <= 12 and 0 < len(told[theirs]) <= 12:
            return True
    return False
