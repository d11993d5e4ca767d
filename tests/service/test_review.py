"""One contract for the embedded queue and Redis."""

import pytest
import redis

from monitor.config import RedisSettings
from monitor.review.items import describe_items
from monitor.review.queue import open_queue
from tests.support.record import store


@pytest.fixture(params=["sql", "redis"])
def queue(request, engine, name):
    url = request.getfixturevalue("redis_url") if request.param == "redis" else None
    return open_queue(engine, RedisSettings(url=url, prefix=name))


def texts(engine, queue, count=10):
    return [item["text"] for item in describe_items(engine, queue.first(count))]


def test_graver_then_more_uncertain_items_come_first(engine, queue):
    assert texts(engine, queue) == []
    store(engine, ["low"], loss=0.5)
    store(engine, ["critical"], default=0.2)
    assert queue.sync() == 0
    store(engine, ["critical and torn"], default=0.5)
    store(engine, ["high"], penalty=0.5)
    assert texts(engine, queue) == ["critical and torn", "critical", "high", "low"]
    assert texts(engine, queue, 1) == ["critical and torn"]


def test_a_sure_label_does_not_hide_a_graver_doubt(engine, queue):
    store(engine, ["quiet"])
    store(engine, ["sure"], default=0.9)
    store(engine, ["lesser doubt"], default=0.9, loss=0.3)
    store(engine, ["graver doubt"], loss=0.9, penalty=0.3)
    store(engine, ["critical doubt"], probe=0.9, default=0.3)
    assert texts(engine, queue) == ["critical doubt", "graver doubt"]


@pytest.mark.parametrize("lost", [["review"], ["review:last"], ["review", "review:last"]])
def test_redis_is_rebuilt_from_sql(engine, redis_url, name, lost):
    queue, client = (
        open_queue(engine, RedisSettings(url=redis_url, prefix=name)),
        redis.from_url(redis_url),
    )
    store(engine, ["甲", "乙"], default=0.5)
    queue.sync()
    client.delete(*(f"{name}:{key}" for key in lost))
    store(engine, ["丙"], default=0.5)
    queue.sync()
    assert client.zcard(f"{name}:review") == 3


def test_another_databases_items_are_dropped(engine, connect, redis_url, name, tmp_path):
    settings = RedisSettings(url=redis_url, prefix=name)
    old = connect(f"sqlite:///{tmp_path}/old.db")
    store(old, ["旧", "更旧"], default=0.5)
    open_queue(old, settings).sync()
    store(engine, ["新"], default=0.5)
    assert len(open_queue(engine, settings).first(10)) == 1
