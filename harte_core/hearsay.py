"""Whether a passage passes on a rumour."""

import re

_HEARSAY = re.compile(
    "网传|[据被盛]传|传闻|传言|流传|(?<!消息)传出|据称|据说|被曝(?!光)|爆料|网友称|疑[遭涉]|知情人士|消息人士"
    "|(?:市场|小道)消息|有[信消]息称|(?<![布方局院])消息称"
    "|据悉(?![,，])"  # before a comma it only starts a sentence
    "|(?:^|[【;:])传(?![统媒音化感奇递导播输动染承])"
)
_CONFIRMED = re.compile("证实|属实|确认|承认|公告称|公告[,，]|公告显示")
_UNCONFIRMED = re.compile(r"(?:[未不没无]|有待|是否)\w{0,8}?(?:证实|属实|确认|承认)")


def is_hearsay(text: str) -> bool:
    return bool(_HEARSAY.search(text)) and not _CONFIRMED.search(_UNCONFIRMED.sub("", text))
