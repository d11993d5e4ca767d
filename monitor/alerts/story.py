"""Whether an article only repeats one that has been alerted. When in doubt, it does not."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

from harte_core import normalise
from monitor.alerts.edits import short_edits
from monitor.companies import companies_in, likely_subject

_LEAD_CHARACTERS = 400
_OPENING_CHARACTERS = 40
# The share of character pairs that two tellings have in common when they are about ...
_REWRITE_OVERLAP = 0.4  # ... a company that both open with: a rewrite will do
_SAME_WORDS_OVERLAP = 0.8  # ... anyone else: it must be the same words
# The share of a supporting sentence that must have been told, if it names no company.
_EVIDENCE_OVERLAP = 0.3

# What a feed adds to a story, or words differently without changing it.
_WRAPPING = re.compile(
    r"(?:^|(?<=[】。]))[\u4e00-\u9fff]{2,6}\d+月\d+日[电讯]"
    r"|^\W?(?:快讯|突发|独家|最新|转载|重磅)"
    r"|\([^()]{1,12}\)$|\(\d{4,6}(?:\.[a-z]{2})?\)"
    r"|(?:\d+月\d+日)?(?:[早午晚]间)?(?:发布|披露)?公告称?"
    r"|(?:知情|消息)人士|表示|宣布|透露|消息|报道|显示|[近今昨]日|日前|目前|早盘|先生|女士"
    r"|人民币|中国(?=证监会)|归母|[合共总]计|(?<=未)能|[按如][期时]|[兑偿支]付|[偿归]还|[收接]到?|获悉"
    r"|(?:(?:股份)?有限(?:责任)?|本)?(?<![子孙])公司|(?<=实)际(?=控)|(?<=控)制(?=人)"
    r"|[称据已将于的了其和与及至到为从由该被在你我]"
)
_PUNCTUATION = re.compile(r"(?<!\d)\.|[^\w.%]")
_FIGURE = re.compile(r"(\d+(?:\.\d+)?)([万亿]*)(?:[美港欧日韩]?(元)|([股%年月日人]))")
_MULTIPLES = {"万": 1e4, "亿": 1e8, "万亿": 1e12}
# A post, a common surname and the first character of a given name.
_PERSON = re.compile(
    "(?:董事长?|监事|经理|总裁|总监|秘书|董秘|书记|行长|实控人|股东)"
    "([王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭肖田潘袁蔡蒋余杜叶程苏魏吕"
    r"丁沈姚卢姜崔钟谭陆汪范石廖贾夏韦付白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵钱戴]\w)"
)
_QUARTER = re.compile("([一二三四])季[度报]")
_BOND = re.compile(
    r"(?<!\d)\d\d[\u4e00-\u9fff]{2,4}(?:mtn|scp|cp|ppn|[a-z])?\d{1,3}(?![\d.年月日%])"
)
_STAGE = re.compile(
    "申请|受理|裁定|批准|一审|二审|终审|再审|事先告知|决定书|留置|拘留|逮捕|公诉|判处|摘牌|轮候|拍卖|再次"
)


class _Figure(NamedTuple):
    lead_in: str  # the characters before it, which say what it measures
    value: float
    unit: str

    def is_among(self, others: Iterable["_Figure"]) -> bool:
        """Money and shares may be rounded."""
        slack = 0.005 * self.value if self.unit in "元股" else 0
        return any(f.unit == self.unit and abs(f.value - self.value) <= slack for f in others)


@dataclass(frozen=True)
class Telling:
    """One article's account of its events."""

    text: str  # all of it, bare of wrapping and punctuation
    words: str  # the same of its lead and supporting sentences
    pairs: frozenset[str]
    evidence: tuple[str, ...]
    companies: frozenset[str]
    codes: frozenset[str]
    figures: frozenset[_Figure]
    people: frozenset[str]
    quarters: frozenset[str]
    bonds: frozenset[str]
    stages: frozenset[str]

    @classmethod
    @lru_cache(maxsize=1024)
    def of(cls, text: str, evidence: tuple[str, ...]) -> Self:
        lead = text[:_LEAD_CHARACTERS]
        gist = "。".join([lead, *(s for s in dict.fromkeys(evidence) if s not in lead)])
        normal = _unwrapped(gist)
        words, companies = _bare(gist), companies_in(text)
        names = [company.name for company in companies] or [likely_subject(text) or ""]
        return cls(
            text=_bare(text),
            words=words,
            pairs=_pairs(words),
            evidence=tuple(map(_bare, evidence)),
            companies=frozenset(_bare(name) for name in names if name),
            codes=frozenset(company.code[:6] for company in companies if company.code),
            figures=frozenset(map(_figure, _FIGURE.finditer(normal))),
            people=frozenset(_PERSON.findall(normal)),
            quarters=frozenset(_QUARTER.findall(normal)),
            bonds=frozenset(_BOND.findall(normal)),
            stages=frozenset(_STAGE.findall(normal)),
        )


def repeats(new: Telling, told: Telling) -> bool:
    """Whether someone who has read `told` would learn of no other occurrence from `new`."""
    named = any(
        name in new.words[:_OPENING_CHARACTERS] and name in told.words[:_OPENING_CHARACTERS]
        for name in new.companies | told.companies
    )
    return (
        _overlap(new, told) >= (_REWRITE_OVERLAP if named else _SAME_WORDS_OVERLAP)
        and all(name in told.text for name in new.companies)
        and all(name in new.text for name in told.companies)
        and all(_is_told(sentence, told) for sentence in new.evidence)
        and new.stages <= told.stages
        and (new.codes <= told.codes or not told.codes)
        and (new.bonds <= told.bonds or not told.bonds)
        and (all(name in told.text for name in new.people) or not told.people)
        and (new.quarters <= told.quarters or not told.quarters)
        and not _has_other_figures(new, told)
        and not _is_filled_in_otherwise(new, told, named=named)
    )


def _unwrapped(text: str) -> str:
    return _WRAPPING.sub("", re.sub(r"(?<=\d),(?=\d{3})", "", normalise(text)))


def _bare(text: str) -> str:
    return _PUNCTUATION.sub("", _unwrapped(text))


def _pairs(words: str) -> frozenset[str]:
    return frozenset(words[i : i + 2] for i in range(len(words) - 1))


def _overlap(new: Telling, told: Telling) -> float:
    return len(new.pairs & told.pairs) / max(min(len(new.pairs), len(told.pairs)), 1)


def _figure(match: re.Match[str]) -> _Figure:
    lead_in = match.string[max(match.start() - 2, 0) : match.start()]
    return _Figure(lead_in, float(match[1]) * _MULTIPLES.get(match[2], 1), match[3] or match[4])


def _is_told(sentence: str, told: Telling) -> bool:
    pairs = _pairs(sentence)
    known = sum(pair in told.text for pair in pairs) >= _EVIDENCE_OVERLAP * len(pairs)
    return known or any(name in sentence for name in told.companies)


def _has_other_figures(new: Telling, told: Telling) -> bool:
    """Whether no amounts agree, or each has a figure of its own for the same thing."""
    ours, theirs = ([f for f in t.figures if f.unit in "元股"] for t in (new, told))
    if ours and theirs and not any(amount.is_among(theirs) for amount in ours):
        return True
    only_ours, only_theirs = (
        {(f.lead_in, f.unit) for f in one.figures if not f.is_among(other.figures)}
        for one, other in ((new, told), (told, new))
    )
    return bool(only_ours & only_theirs)


def _is_filled_in_otherwise(new: Telling, told: Telling, *, named: bool) -> bool:
    """An editor rewords in many places. A second notice differs in one, or in a party's name."""
    edits = list(short_edits(new.words, told.words))
    if any(edit.names_a_party for edit in edits):
        return True
    # With no company to go by, whatever each has of its own may be its company's name.
    if not named and any(e.ours for e in edits) and any(e.theirs for e in edits):
        return True
    if len({(e.ours, e.theirs) for e in edits}) != 1 or _overlap(new, told) < _SAME_WORDS_OVERLAP:
        return False
    edit = edits[0]
    may_be_the_company = not named and len(edit.ours + edit.theirs) > 1
    return edit.could_be_a_name and (edit.is_swap or edit.touches_a_name or may_be_the_company)
