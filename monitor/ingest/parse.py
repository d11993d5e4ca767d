"""From a message's bytes to an article, whichever feed's field names it uses."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

import structlog

from harte_core import plain_text
from monitor.ingest.message import Message, digest
from monitor.ingest.times import parse_time

MAX_MESSAGE_BYTES = 2_000_000
MAX_TEXT_CHARACTERS = 200_000

# In order of preference, in lower case.
TITLE_FIELDS = ("title", "标题", "新闻标题", "headline")
BODY_FIELDS = (
    *("text", "content", "内容", "新闻内容", "正文", "body", "content:encoded"),
    *("summary", "digest", "description", "摘要", "brief"),
)
_TIME_FIELDS = (
    *("published_at", "datetime", "pub_time", "ctime", "showtime", "pubdate"),
    *("发布时间", "时间", "time"),
)
_DATE_FIELDS = ("发布日期", "日期", "date")
_URL_FIELDS = ("url", "shareurl", "link", "链接", "新闻链接")
_SOURCE_FIELDS = ("source", "src", "文章来源", "来源")

log = structlog.get_logger()


class UnreadableError(Exception):
    """A message that holds no news. The text says why."""


@dataclass(frozen=True)
class Article:
    key: str  # its identity: the source, the feed's id or else the time, and the text
    feed_id: str | None
    source: str
    title: str
    text: str  # the title, once, and the body
    url: str | None
    published_at: datetime | None


def parse(message: Message) -> Article:
    """Raises `UnreadableError`, and nothing else."""
    return to_article(decode(message), message)


def decode(message: Message) -> dict[str, Any]:
    """The message's JSON object, with its keys in lower case."""
    if message.fault:
        raise UnreadableError(message.fault)
    if len(message.value) > MAX_MESSAGE_BYTES:
        raise UnreadableError(f"longer than the limit of {MAX_MESSAGE_BYTES:,} bytes")
    if not message.value.strip():
        raise UnreadableError("empty, or a tombstone")
    try:
        record = json.loads(message.value.decode("utf-8-sig"), strict=False)
    except UnicodeDecodeError as error:
        raise UnreadableError(f"not UTF-8, at byte {error.start}") from None
    except RecursionError:
        raise UnreadableError("JSON nested too deeply") from None
    except ValueError as error:
        raise UnreadableError(f"not JSON: {error}") from None
    if not isinstance(record, dict):
        raise UnreadableError("JSON, but not an object")
    return {key.strip().lower(): value for key, value in record.items()}


def to_article(record: dict[str, Any], message: Message) -> Article:
    title, body = (_first(record, names, markup=True) for names in (TITLE_FIELDS, BODY_FIELDS))
    if not title and not body:
        raise UnreadableError("no text: expected `text`, or `title` and `content`")
    if not body:
        _warn_of_unread_fields(record, title)
        text = title
    elif title in body:
        text = body
    else:
        text = title + ("" if title[-1] in "。！？!?】" else "。") + body
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UnreadableError(f"text longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    # `code` is 东方财富's id, but a stock code in most other data.
    feed_id = _first(record, ("id", "code") if "showtime" in record else ("id",))
    source = _first(record, _SOURCE_FIELDS) or message.topic
    published_at = _published_at(record, message)
    key = digest(source, feed_id or str(published_at), text)
    url = _first(record, _URL_FIELDS)
    return Article(key, feed_id or None, source, title, text, url or None, published_at)


def _warn_of_unread_fields(record: dict[str, Any], title: str) -> None:
    for name, value in record.items():
        if name not in TITLE_FIELDS and str(value).count("。") > title.count("。"):
            _warn_once(name[:40])


@lru_cache(maxsize=256)
def _warn_once(field: str) -> None:
    log.warning("only the title is read: if this field is the body, name it `content`", field=field)


def _first(record: dict[str, Any], names: Iterable[str], *, markup: bool = False) -> str:
    """The first of these fields that holds anything, as text that any database accepts."""
    for name in names:
        value = record.get(name)
        if markup and isinstance(value, list):  # paragraphs
            value = "\n".join(part for part in value if isinstance(part, str))
        if isinstance(value, int | float) and not markup and abs(value) < math.inf:
            return str(value).removesuffix(".0")
        if isinstance(value, str):
            text = value.encode(errors="replace").decode().replace("\0", "")
            if text := plain_text(text) if markup else text.strip():
                return text
    return ""


def _published_at(record: dict[str, Any], message: Message) -> datetime | None:
    time, date = _first(record, _TIME_FIELDS), _first(record, _DATE_FIELDS)
    if date and len(time) <= len("09:30:00"):
        time = f"{date.partition('T')[0].removesuffix(' 00:00:00')} {time}" if time else date
    try:
        return parse_time(time) if time else None
    except (ValueError, OverflowError):
        # A default must not be lost over its timestamp.
        log.warning(
            "cannot read a time, so the item has none; write it as 2026-08-19 09:05",
            time=time[:40],
            origin=message.origin,
        )
        return None
