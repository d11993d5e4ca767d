"""Real servers, and the `harte` command pointed at a new record and topic on them."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import make_url

from tests.support import servers
from tests.support.command import Harte
from tests.support.topic import Topic

STORES = ("SQLite", "PostgreSQL")
ROUTES = {"SQLite": "file to SQLite", "PostgreSQL": "Kafka to PostgreSQL"}


class Rig(ExitStack):
    """Each server starts when it is first needed, and stops when the rig is closed."""

    @cached_property
    def _kafka(self) -> str:
        return str(self.enter_context(servers.kafka()))

    @cached_property
    def _postgresql(self) -> str:
        return str(self.enter_context(servers.postgresql()))

    @cached_property
    def _redis(self) -> str:
        return str(self.enter_context(servers.redis()))

    @contextmanager
    def harte(self, store: str = "SQLite") -> Iterator[Any]:
        """With PostgreSQL it has Kafka and Redis too. Only the defaults are used otherwise."""
        with tempfile.TemporaryDirectory() as folder, closing(Harte(Path(folder))) as harte:
            if store == "PostgreSQL":
                name = f"b{uuid.uuid4().hex[:12]}"
                with psycopg.connect(self._postgresql, autocommit=True) as connection:
                    connection.execute(f"CREATE DATABASE {name}")
                Topic(self._kafka, name).admin.close()
                harte.set(
                    database__url=make_url(self._postgresql)
                    .set(database=name)
                    .render_as_string(hide_password=False),
                    redis__url=self._redis,
                    redis__prefix=name,
                    kafka__bootstrap_servers=self._kafka,
                    kafka__topics=name,
                    kafka__group_id=name,
                )
            yield harte


def offered(harte: Any, news: Path) -> Path | None:
    """Publishes `news` if `harte` has Kafka. Otherwise it is the worker's source."""
    if "HARTE_KAFKA__TOPICS" not in harte.env:
        return news
    harte("publish", news)
    return None


def draining(harte: Any, news: Path) -> list[object]:
    """The arguments with which a worker reads all of `news` and stops."""
    source = offered(harte, news)
    return ["run", "--once", "--as-live", *(["--source", source] if source else [])]
