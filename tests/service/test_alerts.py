"""Which articles alert, and how alerts leave. One contract for SQLite and PostgreSQL."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from monitor.alerts.channels import WebhookChannel
from monitor.alerts.digest import queue_digest
from monitor.alerts.outbox import send_next
from monitor.cli.daemon import DEMO_NEWS
from monitor.ingest.labelled import read_texts
from monitor.store.database import writing
from monitor.store.queries import read_status
from tests.support.news import COMPANIES, default_notice, reprints
from tests.support.record import count, dump, store

MINUTE = timedelta(minutes=1)


def aged(text, hours):
    return {"text": text, "time": (datetime.now(UTC) - timedelta(hours=hours)).isoformat()}


def later(delay):
    return lambda: datetime.now(UTC) + delay


@pytest.fixture
def channel(webhook):
    return WebhookChannel(webhook.url, timeout=5)


def test_16_stories_in_13_copies_through_racing_writers_alert_16_times(engine):
    items = reprints(13)
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda n: store(engine, items[n : n + 16], n, default=0.9), range(0, 208, 16))
        )
    assert (count(engine, "events"), count(engine, "alerts"), count(engine, "outbox")) == (
        208,
        16,
        16,
    )


@pytest.mark.parametrize(
    ("first", "second", "alerts"),
    [
        ({"default": 0.9, "probe": 0.9}, {"probe": 0.9}, 1),
        ({"default": 0.9, "probe": 0.6}, {"default": 0.9, "probe": 0.9}, 1),
        ({"probe": 0.9}, {"probe": 0.9, "penalty": 0.9}, 2),
        ({"loss": 0.9, "default": 0.6}, {"loss": 0.9, "default": 0.9}, 2),
        ({"default": 0.6}, {"default": 0.9}, 1),
    ],
)
def test_a_copy_alerts_only_with_a_new_label_or_graver_news(engine, first, second, alerts):
    store(engine, [{"id": 1, "text": default_notice()}], **first)
    store(engine, [{"id": 2, "text": default_notice()}], **second)
    assert count(engine, "outbox") == alerts


@pytest.mark.parametrize(("hours", "alerts"), [(71, 1), (73, 2)])
def test_a_story_lasts_72_hours(engine, hours, alerts):
    store(
        engine,
        [aged(default_notice(), hours), aged(default_notice(), 0)],
        late_after=None,
        default=0.9,
    )
    assert count(engine, "outbox") == alerts


def test_a_rumour_does_not_hold_back_its_confirmation(engine):
    plain = "澜舟实业：未能按期偿付到期债券本息5.2亿元。"
    store(engine, [f"{plain}知情人士透露。", f"{plain}消息人士透露。", plain], default=0.9)
    assert sorted(row.payload["hearsay"] for row in dump(engine)["alerts"]) == [False, True]


def test_a_late_copy_does_not_hold_back_a_live_one(engine):
    store(engine, [aged(default_notice(), 25)], default=0.9)
    assert count(engine, "outbox") == 0
    store(engine, [aged(default_notice(), 23)], default=0.9)
    assert count(engine, "outbox") == 1


def test_late_grave_events_leave_in_one_digest(engine, webhook, channel):
    store(engine, [aged(default_notice(name), 30) for name in COMPANIES[:3] * 2], default=0.9)
    store(engine, [aged("禾澄置业：上半年亏损。", 30)], loss=0.9)
    queue_digest(engine, ["webhook"], datetime.now(UTC), lull=MINUTE)
    assert count(engine, "outbox") == 0
    for _ in range(2):
        queue_digest(engine, ["webhook"], datetime.now(UTC) + MINUTE, lull=MINUTE)
    assert send_next(engine, channel, later(MINUTE)) == 0
    [digest] = webhook.accepted
    assert len(digest["items"]) == 3
    assert all(name in digest["text"] for name in COMPANIES[:3])
    status = read_status(engine)
    assert (status["alerts"], status["digests"], status["late"]) == (0, 1, 7)


def test_an_alert_reads_as_plain_chinese(engine, webhook, channel):
    item = {
        "text": "澜舟实业(609001.SH)公告，债券违约。",
        "source": "江湾\x1b[2J\n快讯",
        "time": 1787101500,
    }
    store(engine, [item], late_after=None, default=0.999)
    send_next(engine, channel)
    assert webhook.accepted[0]["text"].split("\n") == [
        "【严重】澜舟实业(609001.SH)：债务违约 99%",
        "澜舟实业(609001.SH)公告，债券违约。",
        "江湾 [2J 快讯 2026-08-19 09:05",
    ]


def test_a_refused_alert_is_sent_again_later_under_its_id(engine, webhook, channel):
    store(engine, [default_notice()], default=0.9)
    webhook.status = 503
    assert send_next(engine, channel) == 1
    assert read_status(engine)["outbox_error"] == "webhook: HTTP 503"
    webhook.status = 200
    assert send_next(engine, channel, later(-MINUTE)) == 1
    assert send_next(engine, channel, later(MINUTE)) == send_next(engine, channel) == 0
    assert webhook.accepted == webhook.refused != []


def test_a_refusal_inside_http_200_is_not_a_delivery(engine, webhook, channel):
    store(engine, [default_notice()], default=0.9)
    webhook.reply = b'{"errcode": 310000}'
    assert send_next(engine, channel) == 1


def test_an_alert_whose_sender_died_is_due_again_after_its_lease(engine, webhook, channel):
    class Dying:
        name = "webhook"

        def send(self, _):
            raise KeyboardInterrupt

    store(engine, [default_notice()], default=0.9)
    with pytest.raises(KeyboardInterrupt):
        send_next(engine, Dying())
    assert send_next(engine, channel) == 1
    assert send_next(engine, channel, later(3 * MINUTE)) == 0
    assert len(webhook.accepted) == 1


def test_racing_senders_send_each_alert_once(engine, webhook, channel):
    store(engine, reprints(1), default=0.9)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: send_next(engine, channel), range(32)))
    assert len(webhook.accepted) == len({alert["id"] for alert in webhook.accepted}) == 16


def test_a_critical_rewrite_is_held_back_but_reviewed_and_a_reprint_is_not(engine):
    told = "澜舟实业公告，公司未能按期偿付到期债券本息5.2亿元，已构成实质性违约。"
    rewrite = "澜舟实业：5.2亿元债券本息到期未付，构成实质性违约。"
    store(engine, [told, told + "（海岳电讯）", rewrite], default=0.9)
    rows = dump(engine)
    [review] = rows["review_items"]
    assert len(rows["alerts"]) == 1
    assert review.suggestions[0]["evidence"] == rewrite


def test_looking_up_by_company_finds_the_stories_that_comparing_with_all_would(
    engine, connect, tmp_path
):
    texts = [*read_texts(DEMO_NEWS)[:60], *(item["text"] for item in reprints(2))]
    texts += [f"{text}（海岳电讯）" for text in texts[:60]]
    random.Random(0).shuffle(texts)
    store(engine, texts, default=0.9)
    plain = connect(f"sqlite:///{tmp_path}/plain.db")
    for offset, text in enumerate(texts):
        store(plain, [text], offset, default=0.9)
        with writing(plain) as connection:
            connection.exec_driver_sql("UPDATE alerts SET normal = NULL, subject = NULL")
    told, expected = ([row.alert_id for row in dump(e)["events"]] for e in (engine, plain))
    assert told == expected
    assert len(set(told)) <= 76
