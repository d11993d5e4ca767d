"""Whether a text passes on a rumour."""

import re

_HEARSAY = re.compile("网传|据传|传闻|传言|传出|知情人士|消息人士|消息称")
_CONFIRMED = re.compile("证实|属实|公告称|公告[,，]")
_UNCONFIRMED = re.compile(r"(?:[未不没无]|有待|是否)\w{0,8}?(?:证实|属实)")


def is_hearsay(text: str) -> bool:
    return bool(_HEARSAY.search(text)) and not _CONFIRMED.search(_UNCONFIRMED.sub("", text))
