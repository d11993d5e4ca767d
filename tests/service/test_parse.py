import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from structlog.testing import capture_logs

from monitor.ingest.message import Message
from monitor.ingest.parse import UnreadableError, parse
from monitor.ingest.times import parse_time
from tests.support.news import message

MOMENT = datetime(2026, 8, 19, 1, 5, tzinfo=UTC)
EPOCH = int(MOMENT.timestamp())
TIME = "2026-08-19 09:05:00"
URL = "https://news.example.com/1"


@pytest.mark.parametrize(
    "item",
    [
        {"title": "标题", "content": "正文", "datetime": TIME, "url": URL},
        {
            "标题": "标题",
            "内容": "正文",
            "发布日期": "2026-08-19",
            "发布时间": "09:05:00",
            "链接": URL,
        },
        {"新闻标题": "标题", "新闻内容": "正文", "发布时间": TIME, "新闻链接": URL},
        {"title": "标题", "content": "正文", "brief": "短", "ctime": EPOCH, "shareurl": URL},
        {"title": "标题", "digest": "正文", "ctime": str(EPOCH), "url": URL, "source": ""},
        {"title": "标题", "description": "<p>正文</p>", "pubDate": EPOCH * 1000, "link": URL},
        {
            " Title ": "标题",
            "content": float("nan"),
            "summary": "正文",
            "showTime": TIME,
            "URL": URL,
        },
    ],
)
def test_each_feed_gives_the_same_article(item):
    article = parse(message(item))
    assert (article.text, article.published_at, article.url) == ("标题。正文", MOMENT, URL)
    assert article.source == "news"


@pytest.mark.parametrize(
    "text",
    [
        *(TIME, "2026-08-19T01:05:00Z", "2026-08-19T09:05:00.000+08:00", "2026/8/19 9:05"),
        *(
            "2026年8月19日 9时05分",
            "２０２６－０８－１９　０９：０５",
            "20260819090500",
            "20260819 09:05:00",
        ),
        *("Wed, 19 Aug 2026 01:05:00 GMT", "Wed, 19 Aug 2026 09:05:00 CST", f"{EPOCH}.0"),
        *("Wed, 19 Aug 2026 01:05:00 -0000", f"{EPOCH}000"),
    ],
)
def test_spellings_of_a_time(text):
    assert parse_time(text) == MOMENT


@pytest.mark.parametrize("time", ["01/02/2026", "昨天", "2026-13-45", 0, "0001-01-01", 10**400])
def test_news_is_not_lost_over_its_time(time):
    assert parse(message({"text": "违约", "published_at": time})).published_at is None


def test_a_title_is_not_doubled():
    assert parse(message({"title": "违约", "content": "【违约】正文"})).text == "【违约】正文"


def test_code_is_an_id_only_in_the_feed_that_uses_it_so():
    assert parse(message({"title": "甲", "code": "2026", "showTime": TIME})).feed_id == "2026"
    assert parse(message({"title": "甲", "code": "600000"})).feed_id is None


def test_identity_is_source_id_and_text():
    def key(file="a.jsonl", **fields):
        return parse(Message(json.dumps({"id": 7, "text": "甲"} | fields).encode(), file, 1)).key

    assert key() == key("renamed.jsonl") == key(id="7") == key(published_at=TIME)
    others = [
        key(),
        key(id=8),
        key(text="乙"),
        key(source="x"),
        key(id=None),
        key(id=None, time=TIME),
    ]
    assert len(set(others)) == len(others)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"\xff\xfe{", "not UTF-8"),
        (b"", "tombstone"),
        (b"[]", "not an object"),
        (b'{"text": "cut', "not JSON"),
        (b'{"id": 1, "text": " "}', "no text"),
        (b'{"text": {"a": 1}}', "no text"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * 2_000_001, "limit of 2,000,000 bytes"),
        (b'{"text": "' + b"a" * 200_001 + b'"}', "limit of 200,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_reason_for_a_dead_letter(value, reason):
    with pytest.raises(UnreadableError, match=reason):
        parse(message(value))


ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("\0\ud800&#;0<>19-:"))
ANY_VALUE = st.recursive(st.none() | st.floats() | st.integers() | ANY_TEXT, st.lists, max_leaves=3)
FIELDS = st.sampled_from(["id", "text", "title", "source", "url", "ctime", "date"])


@given(st.binary() | st.dictionaries(FIELDS, ANY_VALUE).map(lambda item: json.dumps(item).encode()))
def test_any_message_is_refused_or_fit_to_store(value):
    with suppress(UnreadableError):
        article = parse(message(value))
        stored = "".join(field for field in vars(article).values() if isinstance(field, str))
        assert b"\0" not in stored.encode()


def test_paragraphs_are_joined():
    assert parse(message({"title": "题", "body": ["一。", "二。"]})).text == "题。一。\n二。"


def test_a_body_under_an_unknown_name_is_warned_of():
    with capture_logs() as logs:
        assert parse(message({"title": "题", "artikel": "违约。", "tag": "债券"})).text == "题"
    assert [entry["field"] for entry in logs] == ["artikel"]
