"""Companies as flash news introduces them: `名称(600000.SH)`, `名称：…` and `名称公告`."""

import re
import unicodedata
from dataclasses import dataclass

_DATE = r"(?:(?:\d{4}年)?\d{1,2}月\d{1,2}日|今日|昨日|近日|[早午晚]间|盘后)*"
_OPENING = r"(?:^|(?<=[【】。;!?,、:\s]))" + _DATE
_NAME = r"(?P<name>(?:\*?ST ?)?[\u4e00-\u9fffA-Z][\u4e00-\u9fffA-Za-z0-9]{1,9}?(?:-[A-Z]{1,3})?)"
_WITH_CODE = re.compile(
    _OPENING + _NAME + r" ?\((?P<code>\d{6}|\d{4,5}(?=\.HK))(?P<market>\.[A-Z]{2})?\)"
)
_ANNOUNCING = re.compile(_OPENING + _NAME + _DATE + r"(?:在港交所)?(?:发布|披露)?公告[称,:]")
_HEADLINE = re.compile(r"(?:^|(?<=[【。;\n]))" + _NAME + ":")
# Who else speaks before a colon, and words that show a match to be a phrase rather than a name.
_NOT_A_COMPANY = re.compile(
    r"^(?:据|根据|另|该|本|其|此前|同时|公司|对|因|在|与|从|经|就|向|关于)"
    r"|(?:[部局会院委办署所厅府]|央行|总统|总理|官员|人士|媒体?|报道|消息|快讯|传闻|网传|突发|独家|提示|"
    r"机构|分析师|公司|警方|记者|公告|数据|报告|文件|CEO|长|称|收评|午评|开盘|收盘|异动|"
    r"注|一览|代码|方面|如下|包括|[为是])$"
    r"|[的了被将已]|原因|回应|否认|发布|披露|收到|子公司|股东|旗下|\d[家只]"
)
_LEGAL_FORM = re.compile(r"(?:股份)?有限(?:责任)?公司$")


@dataclass(frozen=True)
class Company:
    code: str | None
    name: str


def companies_in(text: str) -> list[Company]:
    """Each company that `text` introduces, once, in order of first mention."""
    text = unicodedata.normalize("NFKC", text)
    codes: dict[str, str | None] = {}
    for pattern in (_WITH_CODE, _ANNOUNCING, _HEADLINE):
        for match in pattern.finditer(text):
            name, parts = _LEGAL_FORM.sub("", match["name"]), match.groupdict()
            if len(name) > 1 and not _NOT_A_COMPANY.search(name):
                code = parts["code"] + (parts["market"] or "") if "code" in parts else None
                codes.setdefault(name, code)
    return [Company(codes[name], name) for name in sorted(codes, key=text.find)]


def companies_of(sentence: str, text: str) -> list[Company]:
    """Those of the text's companies that the sentence names, or else the text's only one."""
    introduced = companies_in(text)
    sentence = unicodedata.normalize("NFKC", sentence)
    named = [company for company in introduced if company.name in sentence]
    return named or (introduced if len(introduced) == 1 else [])
