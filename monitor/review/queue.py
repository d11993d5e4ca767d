"""The order in which review items are handed out: by an SQL query, or by Redis."""

from contextlib import suppress
from typing import Protocol

import redis
from sqlalchemy import Engine, func, select

from monitor.config import RedisSettings
from monitor.store.schema import review_items

_SYNC_ROWS = 5_000


class ReviewQueue(Protocol):
    def sync(self) -> int:
        """Take in some of the items that SQL has gained. Returns how many are still to come."""

    def first(self, count: int) -> list[str]:
        """The article keys of the most urgent items."""


class SqlQueue:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def sync(self) -> int:
        return 0

    def first(self, count: int) -> list[str]:
        key = review_items.c.article_key
        query = select(key).order_by(review_items.c.priority.desc(), key.desc()).limit(count)
        with self._engine.connect() as connection:
            return list(connection.scalars(query))


class RedisQueue:
    """A sorted set of article keys, and beside it the key of the last item copied from SQL.

    If either is lost, or stems from another database, the set is built again.
    """

    def __init__(self, engine: Engine, url: str, prefix: str) -> None:
        self._engine = engine
        self._redis = redis.Redis.from_url(
            url, decode_responses=True, socket_timeout=5, socket_connect_timeout=5
        )
        self._queue, self._last = f"{prefix}:review", f"{prefix}:review:last"

    def sync(self) -> int:
        # Writers take turns, so ids grow in the order of their commits and none is skipped.
        items = review_items.c
        with self._redis.pipeline() as pipe, self._engine.connect() as connection:
            pipe.watch(self._queue, self._last)  # type: ignore[no-untyped-call]
            last = pipe.get(self._last) if pipe.exists(self._queue) else None
            done = connection.scalar(select(items.id).where(items.article_key == last)) or 0
            left = connection.execute(select(func.count()).where(items.id > done)).scalar_one()
            newer = select(items.article_key, items.priority).where(items.id > done)
            rows = connection.execute(newer.order_by(items.id).limit(_SYNC_ROWS)).all()
            pipe.multi()
            if not done:
                pipe.delete(self._queue)
            if rows:
                pipe.zadd(self._queue, {row.article_key: row.priority for row in rows})
                pipe.set(self._last, rows[-1].article_key)
            with suppress(redis.WatchError):
                pipe.execute()
                return max(left - len(rows), 0)
        return left

    def first(self, count: int) -> list[str]:
        while self.sync():
            pass
        return [str(key) for key in self._redis.zrange(self._queue, 0, count - 1, desc=True)]


def open_queue(engine: Engine, settings: RedisSettings) -> ReviewQueue:
    if settings.url is None:
        return SqlQueue(engine)
    return RedisQueue(engine, str(settings.url.get_secret_value()), settings.prefix)
