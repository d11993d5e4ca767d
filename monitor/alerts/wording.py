"""An alert as plain Chinese text."""

from collections.abc import Sequence
from typing import Any

_SEVERITY_NAMES = {"critical": "严重", "high": "重要", "low": "一般"}


def alert_text(alert: dict[str, Any]) -> str:
    """A headline, the sentences behind it, and where and when it was published."""
    sentences = (line for event in alert["events"] for line in event["evidence"].split("\n"))
    evidence = dict.fromkeys(sentence.strip("【】") for sentence in sentences)
    time = (alert["published_at"] or "")[:16].replace("T", " ")
    credit = " ".join(filter(None, [alert["source"], time, alert["url"]]))
    return "\n".join(_one_line(line) for line in [_headline(alert), *evidence, credit] if line)


def digest_text(items: Sequence[dict[str, Any]]) -> str:
    lines = (f"{_headline(item)} {item['events'][0]['evidence'].strip('【】')}" for item in items)
    return "\n".join([f"【补发】{len(items)} 条迟到的风险事件", *map(_one_line, lines)])


def _headline(alert: dict[str, Any]) -> str:
    companies = dict.fromkeys(
        company["name"] + (f"({company['code']})" if company["code"] else "")
        for event in alert["events"]
        for company in event["companies"]
    )
    events = "、".join(
        f"{event['name']} {min(event['score'], 0.99):.0%}" for event in alert["events"]
    )
    marks = _SEVERITY_NAMES[alert["severity"]] + ("·传闻" if alert["hearsay"] else "")
    return f"【{marks}】" + "：".join(filter(None, ["、".join(companies), events]))


def _one_line(text: str) -> str:
    """A feed's own line breaks and terminal escapes must not shape the message."""
    return "".join(character if character.isprintable() else " " for character in text)
