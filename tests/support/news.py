"""News about invented companies."""

import json

from monitor.ingest.message import Message

COMPANIES = [
    first + second
    for first in ("澜舟", "砚川", "岚岳", "禾澄")
    for second in ("实业", "控股", "建工", "置业")
]
QUIET = "今日沪深两市高开，北向资金小幅净流入，消费板块表现活跃。"


def default_notice(company="澜舟实业"):
    return f"{company}公告，公司未能按期偿付到期债券本息合计5.2亿元，已构成实质性违约。"


def encoded(item):
    return item if isinstance(item, bytes) else json.dumps(item, ensure_ascii=False).encode()


def message(item, offset=0, partition=0):
    return Message(encoded(item), "news", offset, partition)


def jsonl(items):
    return b"".join(encoded(item) + b"\n" for item in items)


def reprints(copies):
    """Each of 16 companies' look-alike defaults, in `copies` feeds' wrappings."""
    wrappings = [
        "{text}",
        "江湾快讯9月7日电，{text}",
        "【{name}：债券未能按期兑付】{text}",
        "{text}（海岳电讯）",
    ]
    return [
        {
            "id": f"{number}-{copy}",
            "source": f"feed-{copy}",
            "text": wrappings[copy % 4].format(name=name, text=default_notice(name)),
        }
        for copy in range(copies)
        for number, name in enumerate(COMPANIES)
    ]
