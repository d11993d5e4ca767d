"""Workers on real Kafka, PostgreSQL and Redis."""

import signal
import time
from contextlib import closing
from threading import Event

import pytest
import redis
from kafka.coordinator.consumer import ConsumerCoordinator

from harte_core import Classifier
from monitor.cli.daemon import DEMO_NEWS
from monitor.config import KafkaSettings, Settings
from monitor.ingest.kafka_source import KafkaSource
from monitor.service import serve
from monitor.store.queries import read_status
from tests.support.command import Harte
from tests.support.news import QUIET, default_notice, encoded, jsonl, reprints
from tests.support.record import count, dump
from tests.support.relay import Relay
from tests.support.servers import free_port
from tests.support.topic import Topic
from tests.support.waiting import eventually


@pytest.fixture
def topic(kafka, name):
    topic = Topic(kafka, name)
    yield topic
    topic.admin.close()


@pytest.fixture
def record(harte, topic, postgresql_url, redis_url, webhook, connect):
    """Points `harte` at all the servers, and returns its record."""
    harte.set(
        kafka__bootstrap_servers=topic.servers,
        kafka__topics=topic.name,
        kafka__group_id=topic.name,
        kafka__session_timeout_seconds=6,
        database__url=postgresql_url,
        redis__url=redis_url,
        redis__prefix=topic.name,
        alerts__webhook_url=webhook.url,
        model__threads=1,
    )
    return connect(postgresql_url)


def stop(*workers):
    for worker in workers:
        worker.send_signal(signal.SIGTERM)
    assert [worker.wait(60) for worker in workers] == [0] * len(workers)


def events(harte):
    return sorted((row["article_id"], row["label"], row["score"]) for row in harte.rows("events"))


def test_two_workers_match_a_file_run_and_a_replay_changes_nothing(
    harte, topic, record, webhook, redis_url, tmp_path_factory
):
    workers = [harte.start("run", "--as-live") for _ in range(2)]
    eventually(lambda: topic.members() == 2)
    assert "published 200" in harte("publish", DEMO_NEWS).stdout
    eventually(lambda: topic.committed() == 200)
    stop(*workers)
    status, rows, sent = harte.status(), dump(record), len(webhook.accepted)
    assert (status["articles"], status["outbox_pending"]) == (200, 0)
    assert status["alerts"] == sent > 30
    assert redis.from_url(redis_url).zcard(f"{topic.name}:review") == status["review_pending"] > 0

    harte.set(kafka__group_id="replay" + topic.name)
    harte("run", "--once", "--as-live")
    assert dump(record) == rows
    assert len(webhook.accepted) == sent

    embedded = Harte(tmp_path_factory.mktemp("embedded"))
    embedded("run", "--source", DEMO_NEWS, "--once", "--as-live")
    assert events(embedded) == events(harte)


def test_poison_messages_do_not_stop_a_partition(harte, topic, record):
    items = [
        {"text": QUIET},
        b"\xff\xfe",
        None,
        b"[]",
        {"text": "含\0空"},
        {"text": default_notice()},
    ]
    topic.send(items, partitions=1)
    harte("run", "--once")
    status = read_status(record)
    assert (status["articles"], status["dead_letters"], status["alerts"]) == (3, 3, 1)
    assert topic.committed() == 6


def test_every_compression_codec_is_read(harte, topic, record):
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        topic.send([{"id": codec, "text": QUIET * 9}], compression_type=codec)
    harte("run", "--once")
    assert count(record, "articles") == 4


def test_a_killed_worker_loses_nothing_and_each_story_alerts_once(harte, topic, record, webhook):
    harte.set(batching__max_tokens=300)
    topic.send(reprints(13))
    victim = harte.start("run")
    eventually(lambda: count(record, "articles"))
    victim.kill()
    survivors = [harte.start("run") for _ in range(2)]
    eventually(lambda: topic.committed() == 208)
    status = read_status(record)
    assert (status["articles"], status["repeats"], status["alerts"]) == (208, 0, 16)
    with record.begin() as connection:  # rather than wait out the dead worker's lease
        connection.exec_driver_sql("UPDATE outbox SET due_at = now()")
    eventually(lambda: len({alert["id"] for alert in webhook.accepted}) == 16)
    stop(*survivors)


def test_no_offset_is_committed_while_the_database_is_down(harte, topic, record, postgresql_url):
    with closing(Relay(postgresql_url)) as relay:
        harte.set(database__url=relay.url)
        worker = harte.start("run")
        eventually(lambda: "started" in worker.log.read_text())
        relay.cut()
        topic.send(reprints(1))
        eventually(lambda: worker.log.read_text().count("waiting for the database") >= 3)
        assert topic.committed() == 0
        relay.mend()
        eventually(lambda: topic.committed() == 16)
        stop(worker)
    assert (count(record, "articles"), count(record, "dead_letters")) == (16, 0)


def test_ingest_goes_on_while_redis_is_down(harte, topic, record, redis_url):
    with closing(Relay(redis_url)) as relay:
        relay.cut()
        harte.set(redis__url=relay.url)
        worker = harte.start("run")
        harte("publish", DEMO_NEWS)
        eventually(lambda: topic.committed() == 200)
        relay.mend()
        client, waiting = redis.from_url(redis_url), count(record, "review_items")
        eventually(lambda: client.zcard(f"{topic.name}:review") == waiting > 0)
        stop(worker)


@pytest.mark.parametrize(
    ("setting", "address", "server"),
    [
        ("kafka__bootstrap_servers", "127.0.0.1:{}", "Kafka"),
        ("database__url", "postgresql://me:hush-hush@127.0.0.1:{}/x", "the database"),
    ],
)
def test_a_server_that_is_down_at_start_is_waited_for(harte, record, setting, address, server):
    harte.set(**{setting: address.format(free_port())})
    worker = harte.start("run")
    eventually(lambda: f"waiting for {server}" in worker.log.read_text())
    stop(worker)
    assert "hush-hush" not in worker.log.read_text()
    assert not (harte.folder / "data").exists()


def test_publish_reports_what_kafka_refuses_and_sends_the_rest(harte, topic, record):
    items = [{"text": QUIET}, {"text": "a" * 5_000_000}]
    items += [{"text": "a" * 1_500_000}, {"text": "末"}] * 10
    (harte.folder / "big.jsonl").write_bytes(jsonl(items))
    done = harte("publish", "big.jsonl", status=1)
    assert "published 11 " in done.stdout
    assert "big.jsonl:2" in done.stderr
    assert "big.jsonl:3" in done.stderr


def test_a_topic_made_after_the_start_is_read_even_if_joining_outlasts_a_poll(
    kafka, name, monkeypatch
):
    assign = ConsumerCoordinator._perform_assignment

    def slow(*arguments):
        time.sleep(0.2)
        return assign(*arguments)

    monkeypatch.setattr(ConsumerCoordinator, "_perform_assignment", slow)
    settings = KafkaSettings(bootstrap_servers=kafka, topics=name, group_id=name)
    with closing(KafkaSource(settings, Event(), follow=True)) as source:
        eventually(lambda: not source.poll(0.5) and source._consumer._coordinator.stable())
        assert name not in source._consumer.topics()
        topic = Topic(kafka, name)
        with closing(topic.admin):
            topic.send([{"text": QUIET}])
        [message] = eventually(lambda: source.poll(0.05), seconds=30)
    assert message.value == encoded({"text": QUIET})


def in_process(topic, postgresql_url, **kafka):
    kafka |= {"bootstrap_servers": topic.servers, "topics": topic.name, "group_id": topic.name}
    batching = {"max_tokens": 100, "max_in_flight": 1}
    settings = Settings(kafka=kafka, database={"url": postgresql_url}, batching=batching)
    serve(settings, [], Event(), once=True)


def test_a_batch_that_outlasts_the_poll_interval_is_stored_once(
    topic, record, postgresql_url, monkeypatch
):
    classify, seen = Classifier.classify, []

    def slow(self, texts, mode):
        time.sleep(0 if seen else 8)
        seen.append(len(texts))
        return classify(self, texts, mode)

    monkeypatch.setattr(Classifier, "classify", slow)
    topic.send([{"id": n, "text": QUIET * 3} for n in range(9)])
    in_process(topic, postgresql_url, max_poll_interval_seconds=5, session_timeout_seconds=6)
    assert seen == [1] * 9
    assert topic.committed() == count(record, "articles") == 9


def test_a_failing_model_stops_the_worker_and_loses_no_news(
    topic, record, postgresql_url, monkeypatch
):
    monkeypatch.setattr(Classifier, "classify", lambda *_: 1 / 0)
    topic.send(reprints(1))
    with pytest.raises(ZeroDivisionError):
        in_process(topic, postgresql_url)
    assert (topic.committed(), count(record, "dead_letters")) == (0, 0)
