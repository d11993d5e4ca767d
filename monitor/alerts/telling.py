"""What an article says of its events, bare of how a feed words it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

from harte_core import normalise
from monitor.companies import companies_in, likely_names, likely_subject

_LEAD_CHARACTERS = 400
_GIST_CHARACTERS = 1500  # comparing two takes quadratic time

# What a feed adds to a story, or words differently without changing it.
_WRAPPING = re.compile(
    r"(?:^|(?<=[】。]))(?:[\u4e00-\u9fff]{2,6}\d+月\d+日[电讯]|\w{2,9}(?<![通资腾视])讯[,:])"
    r"|(?:责任编辑|编辑|来源|记者|作者|校对): ?\w{1,10}(?= |$)"
    r"|^\d+月\d+日,|^\W?(?:快讯|突发|独家|最新|转载|重磅)"
    r"|\([^()]{1,12}\)$|\(\d{4,6}(?:\.[a-z]{2})?\)"
    r"|(?:\d+月\d+日)?(?:[早午晚]间)?(?:发布|披露)?公告称?"
    r"|(?:知情|消息)人士|表示|宣布|透露|消息|报道|显示|[近今昨]日|日前|目前|早盘|先生|女士"
    r"|人民币|中国(?=证监会)|归母|[合共总]计|(?<=未)能|[按如][期时]|[兑偿支]付|[偿归]还|[收接]到?|获悉"
    r"|(?:(?:股份)?有限(?:责任)?|本)?(?<![子孙])公司|(?<=实)际(?=控)|(?<=控)制(?=人)"
    r"|[称据已将于的了其和与及至到为从由该被在你我]"
)
_STATUS = re.compile(r"^\*?st ?")
_PUNCTUATION = re.compile(r"(?<!\d)\.|[^\w.%]")
_FIGURE = re.compile(
    r"(\d+(?:\.\d+)?)([万亿]*)([美港欧日韩]?元|[股%年月日人号期]|(?<=[万亿])(?!\w))"
)
_MULTIPLES = {"万": 1e4, "亿": 1e8, "万亿": 1e12}
# A post, a common surname and the first character of a given name.
_PERSON = re.compile(
    "(?:董事长?|监事|经理|总裁|总监|秘书|董秘|书记|行长|实控人|股东)"
    "(欧阳|司马|诸葛|上官|[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭肖田潘袁蔡"
    "蒋余杜叶程苏魏吕丁沈姚卢姜崔钟谭陆汪范石廖贾夏韦付白邹孟熊秦邱江尹薛闫段雷侯龙史"
    r"陶黎贺顾毛郝龚邵钱戴]\w)"
)
_ORDINAL = re.compile("[一二三四]季|第[一二三四五六七八九十]+期")
_INSTRUMENT = re.compile(
    r'(?<=")(?=[^"]*[\d债])[\w ./%-]{3,30}(?=")'
    r"|(?<!\d)\d\d[\u4e00-\u9fff]{2,4}(?:mtn|scp|cp|ppn|[a-z])?\d{1,3}(?![\d.年月日%])"
)
_DEBTS = {
    "loan": re.compile("[借贷]款"),
    "bond": re.compile(r'债券|转债|中期?票|融资券|"\d\d\w+"'),
    "dollar bond": re.compile("美元债|美元票据|境外债"),
    "bill": re.compile("商票|汇票"),
    "product": re.compile("信托计划|理财产品|资管计划"),
}
_STAGE = re.compile(
    "申请|受理|裁定|批准|一审|二审|终审|再审|事先告知|决定书|留置|拘留|逮捕|公诉|判处|摘牌|轮候|拍卖|再次"
)
_NOT_YET = re.compile("(?:预计|可能|或将?|恐)(?:将|会)?(?:无法|不能|难以|构成|违约|逾期|被)")
_DENIED = re.compile("不实|不属实|否认|谣言|辟谣")


class Figure(NamedTuple):
    lead_in: str  # the characters before it, which say what it measures
    value: float
    unit: str

    @property
    def is_amount(self) -> bool:
        return self.unit[-1] in "元股"

    def is_among(self, others: Iterable["Figure"]) -> bool:
        """An amount may be rounded."""
        slack = 0.005 * self.value if self.is_amount else 0
        return any(f.unit == self.unit and abs(f.value - self.value) <= slack for f in others)


@dataclass(frozen=True)
class Telling:
    """One article's account of its events."""

    normal: str  # all of the text, normalised
    text: str  # the same, bare of wrapping and punctuation
    words: str  # the lead and the supporting sentences, as bare
    pairs: frozenset[str]
    evidence: tuple[str, ...]
    companies: frozenset[str]
    parties: frozenset[str]  # whatever looks like a name in the supporting sentences
    people: frozenset[str]
    figures: frozenset[Figure]
    particulars: tuple[frozenset[str], ...]  # stock codes, bonds, kinds of debt, periods
    stages: frozenset[str]
    is_fact: bool  # neither denied nor only expected

    @classmethod
    @lru_cache(maxsize=1024)
    def of(cls, text: str, evidence: tuple[str, ...]) -> Self:
        lead = text[:_LEAD_CHARACTERS]
        gist = "。".join([lead, *(s for s in dict.fromkeys(evidence) if s not in lead)])
        gist = gist[:_GIST_CHARACTERS]
        normal, unwrapped = normalise(text), _unwrapped(normalise(gist))
        words, companies = _PUNCTUATION.sub("", unwrapped), companies_in(text)
        names = [company.name for company in companies] or [likely_subject(text) or ""]
        support = normalise("。".join(evidence))
        return cls(
            normal=normal,
            text=_bare(normal),
            words=words,
            pairs=pairs_of(words),
            evidence=tuple(_bare(normalise(sentence)) for sentence in evidence),
            companies=frozenset(_STATUS.sub("", normalise(name)) for name in names if name),
            parties=frozenset(likely_names(support)),
            people=frozenset(_PERSON.findall(unwrapped)),
            figures=frozenset(map(_figure, _FIGURE.finditer(unwrapped))),
            particulars=(
                frozenset(company.code[:6] for company in companies if company.code),
                frozenset(name.replace(" ", "") for name in _INSTRUMENT.findall(unwrapped)),
                frozenset(kind for kind, words in _DEBTS.items() if words.search(unwrapped)),
                frozenset(_ORDINAL.findall(unwrapped)),
            ),
            stages=frozenset(_STAGE.findall(unwrapped)),
            is_fact=not _DENIED.search(unwrapped) and not _NOT_YET.search(support),
        )


def pairs_of(words: str) -> frozenset[str]:
    return frozenset(words[i : i + 2] for i in range(len(words) - 1))


def _unwrapped(normal: str) -> str:
    return _WRAPPING.sub("", re.sub(r"(?<=\d),(?=\d{3})", "", normal))


def _bare(normal: str) -> str:
    return _PUNCTUATION.sub("", _unwrapped(normal))


def _figure(match: re.Match[str]) -> Figure:
    lead_in = match.string[max(match.start() - 2, 0) : match.start()]
    return Figure(lead_in, float(match[1]) * _MULTIPLES.get(match[2], 1), match[3] or "元")
