"""Companies as flash news introduces them: `名称(600000.SH)`, `名称：…` and `名称公告`."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_DATE = r"(?:(?:\d{4}年)?\d{1,2}月\d{1,2}日|[今昨近同当][日晚]|[早午晚]间|盘后|随后|此前)*"
_OPENING = r"(?:^|(?<=[【】。;!?,、:\s]))" + _DATE
_NAME = r"(?P<name>(?:\*?ST ?)?[\u4e00-\u9fffA-Z][\u4e00-\u9fffA-Za-z0-9]{1,9}?(?:-[A-Z]{1,3})?)"
_WITH_CODE = re.compile(
    _OPENING + _NAME + r" ?\((?P<code>\d{6}|\d{4,5}(?=\.HK))(?P<market>\.[A-Z]{2})?\)"
)
_ANNOUNCING = re.compile(_OPENING + _NAME + _DATE + r"(?:在港交所)?(?:发布|披露)?公告[称,:]")
_HEADLINE = re.compile(r"(?:^|(?<=【))" + _NAME + ":")
_PHRASE = re.compile(
    r"^(?:据|根据|另|该|本|其|此前|同时|公司|对|因|在|与|从|经|就|向|关于)"
    r"|[的了被将已]|原因|回应|否认|发布|披露|收到|子公司|股东|旗下|\d[家只]"
)
# What else stands before a colon.
_SPEAKER = re.compile(
    r"(?:[部局会院委办署所厅府]|央行|总统|总理|官员?|人士|(?<!传)媒体?|报道|消息|传闻|网传|突发|"
    r"独家|提示|机构|分析师|公司|警方|记者|公告|数据|报告|文件|CEO|长|称|收评|午评|开盘|收盘|异动|"
    r"注|一览|标题|来源|编辑|声明|新闻|财经|社|[快电]讯)$"
)
# What the short names of companies end in.
TRADES = (
    "股份|集团|控股|实业|科技|技术|银行|证券|信托|基金|保险|人寿|期货|租赁|资本|资管|投资|财富|金服|"
    "置业|地产|城建|建工|建设|重工|化工|矿业|煤业|钢铁|材料|能源|电力|电气|电子|光电|光伏|电池|汽车|"
    "医疗|医药|制药|药业|生物|乳业|酒业|食品|传媒|教育|数据|软件|通信|航空|物流|港务|环保"
)
# Further on, too much else stands before a colon for any word to be taken as a name.
_LISTED = re.compile(
    r"(?<=[。;、.)\s\d])"
    rf"(?P<name>\*?ST ?[\u4e00-\u9fff]{{2,3}}|[\u4e00-\u9fff]{{2,4}}(?:{TRADES})):"
)
_ANYWHERE = re.compile(
    rf"(?:^|(?<=\W|[对将及和与])|(?<=公司|股东))([\u4e00-\u9fff]{{2}})(?:{TRADES})(?!股东|子公司)"
)
_SUBJECT = re.compile(rf"(?:{_OPENING}|(?<=[对将]))(?P<name>[\u4e00-\u9fff]{{2}}(?:{TRADES}))")
# These begin a sector or a place rather than a name.
_GENERIC = re.compile(
    "[多某各全两数]|[中我美]国|国内|商业|上市|金融|经济|新能|电动|部分|[相有]关|午后|恒生|"
    "上海|北京|深圳|香港|公司|[减增]持|[所持]有|所持|转让|全资|合计|累计"
)
_SUBJECT_CHARACTERS = 40
_LEGAL_FORM = re.compile(r"(?:股份)?有限(?:责任)?公司$")


@dataclass(frozen=True)
class Company:
    code: str | None
    name: str


@lru_cache(maxsize=16)
def companies_in(text: str) -> list[Company]:
    """Each company that `text` introduces, once, in order of first mention."""
    text = unicodedata.normalize("NFKC", text)
    codes: dict[str, str | None] = {}
    for pattern in (_WITH_CODE, _ANNOUNCING, _HEADLINE, _LISTED):
        for match in pattern.finditer(text):
            name, parts = _LEGAL_FORM.sub("", match["name"]), match.groupdict()
            code = parts["code"] + (parts["market"] or "") if "code" in parts else None
            if len(name) > 1 and not _PHRASE.search(name) and (code or not _SPEAKER.search(name)):
                codes.setdefault(name, code)
    return [Company(codes[name], name) for name in sorted(codes, key=text.find)]


def likely_subject(text: str) -> str | None:
    """The company that a text seems to open with. A guess, for telling stories apart."""
    opening = unicodedata.normalize("NFKC", text[:_SUBJECT_CHARACTERS])
    match = _SUBJECT.search(opening)
    return match["name"] if match and _could_be_a_name(match["name"]) else None


def likely_names(text: str) -> list[str]:
    """How each word begins that ends as a company's name does. A guess, as above."""
    return [name for name in _ANYWHERE.findall(text) if _could_be_a_name(name)]


def _could_be_a_name(words: str) -> bool:
    return not _GENERIC.match(words) and not _PHRASE.search(words)


def companies_of(sentence: str, text: str) -> list[Company]:
    """Those of the text's companies that the sentence names.

    Or else the text's only one, unless the sentence seems to be about another.
    """
    introduced = companies_in(text)
    sentence = unicodedata.normalize("NFKC", sentence)
    named = [company for company in introduced if company.name in sentence]
    return named or (introduced if len(introduced) == 1 and not likely_subject(sentence) else [])
