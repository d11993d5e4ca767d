"""Passages that report the opposite of an event, in words that are otherwise the event's own."""

import re

# For a label: the words of its opposite, and any word that could state the event. Rating upgrades
# are too rare in labelled news for a network to learn.
_DIRECTIONS = {
    "rating_downgrade": (
        re.compile("上调|调[升高]|上修|升[至为]|提[升高]"),
        re.compile("[下降低负砍削撤跌]|观察|关注|终止|垃圾|违约|卖出|减持"),
    ),
}


def reversed_labels(text: str) -> list[str]:
    return [
        key
        for key, (opposite, event) in _DIRECTIONS.items()
        if opposite.search(text) and not event.search(text)
    ]
