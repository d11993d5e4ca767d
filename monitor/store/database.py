"""Opens the record, migrates it, and lets one writer in at a time."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, InterfaceError, InternalError, OperationalError

from harte_core import HarteError
from monitor.config import Settings
from monitor.store.schema import REVISION

# What a database raises while it is down, full, read-only or failing over.
OUTAGES = (OperationalError, InterfaceError, InternalError)

_WRITE_LOCK = int.from_bytes(b"harte")
# Beside this file in a wheel, and at the top of a checkout.
_MIGRATIONS = (Path(__file__).with_name("migrations"), Path(__file__).parents[2] / "migrations")


def open_engine(settings: Settings) -> Engine:
    """Connects to nothing yet."""
    url = _url(settings)
    options: dict[str, Any] = {
        "hide_parameters": True,
        "json_serializer": partial(json.dumps, ensure_ascii=False),
    }
    if url.get_backend_name() == "sqlite":
        # With no isolation level the driver begins no transactions, and `writing` can.
        engine = create_engine(
            url, connect_args={"timeout": 30, "isolation_level": None}, **options
        )
        event.listen(engine, "connect", _prepare_sqlite)
        return engine
    arguments = {"connect_timeout": 5, "client_encoding": "utf8"}
    url = url.set(drivername="postgresql+psycopg")
    return create_engine(url, pool_pre_ping=True, connect_args=arguments, **options)


@contextmanager
def writing(engine: Engine) -> Iterator[Connection]:
    """A transaction that waits until no other worker has one open.

    So what it reads stays true until it commits: two workers cannot both find a story new, or
    both create a table.
    """
    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            # The timeout frees the lock of a worker that has frozen.
            connection.exec_driver_sql(
                "SELECT set_config('idle_in_transaction_session_timeout', '30s', true),"
                f" pg_advisory_xact_lock({_WRITE_LOCK})"
            )
        yield connection


def stepping(engine: Engine) -> Connection:
    """A connection on which each statement is a transaction of its own."""
    connection = engine.connect()
    if engine.dialect.name == "sqlite":
        return connection
    return connection.execution_options(isolation_level="AUTOCOMMIT")


def migrate(engine: Engine) -> None:
    """Bring the tables up to date. Safe when several workers start together."""
    # Most starts find nothing to do, and need neither Alembic's import nor the writers' lock.
    with engine.connect() as connection:
        if inspect(connection).has_table("harte_version"):
            found = connection.exec_driver_sql("SELECT version_num FROM harte_version").scalar()
            if found == REVISION:
                return
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    folder = next(path for path in _MIGRATIONS if path.is_dir())
    config = Config()
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    with writing(engine) as connection:
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise HarteError(f"the database is a later release's or program's: {error}") from error


def insert_new(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert the rows that `table` does not have yet."""
    if rows:
        insert = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert
        connection.execute(insert(table).on_conflict_do_nothing(), rows)


def _url(settings: Settings) -> URL:
    if settings.database.url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(settings.data_dir / "harte.db"))
    try:
        url = make_url(settings.database.url.get_secret_value())
    except (ArgumentError, ValueError):
        raise HarteError("database.url is not a URL") from None
    if "@" in (url.host or ""):  # the rest of the password, which errors would print as the host
        raise HarteError("database.url: write an @ in the password as %40")
    return url


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
