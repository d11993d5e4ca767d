"""One contract for SQLite and PostgreSQL."""

import base64
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from harte_core import HarteError
from monitor.ingest.times import parse_time
from monitor.pipeline import recorder
from monitor.store.database import migrate, writing
from monitor.store.queries import EventFilter, find_dead_letters, find_events, read_status
from monitor.store.schema import REVISION, metadata
from tests.support.news import default_notice
from tests.support.record import dump, store

MIXED = [default_notice(), b"\xff\x00", b"", b"[]", {"text": "含\0空字符"}, default_notice()]


def test_the_migrations_build_the_schema(engine):
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "harte_version"})
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == REVISION


def test_a_story_told_under_the_first_revision_is_not_told_again(engine):
    store(engine, [{"id": 1, "text": default_notice()}], default=0.9)
    with writing(engine) as connection:
        connection.exec_driver_sql("DROP INDEX ix_articles_late")
        for column in ("normal", "subject"):
            connection.exec_driver_sql(f"ALTER TABLE alerts DROP COLUMN {column}")
        connection.exec_driver_sql("UPDATE harte_version SET version_num = '0001'")
    migrate(engine)
    store(engine, [{"id": 2, "text": default_notice()}], 1, default=0.9)
    assert [read_status(engine)[key] for key in ("events", "alerts")] == [2, 1]


def test_status_waits_for_no_writer_and_imports_no_model(harte, engine, database_url):
    harte.set(database__url=database_url)
    harte.env["PYTHONPROFILEIMPORTTIME"] = "1"
    with writing(engine):
        imported = set(harte("status").stderr.split())
    assert "sqlalchemy" in imported
    assert not imported & {"alembic", "numpy", "onnxruntime", "torch"}


def test_processes_that_start_together_migrate_once(harte, database_url):
    harte.set(database__url=database_url)
    with ThreadPoolExecutor(4) as pool:
        assert [s["articles"] for s in pool.map(lambda _: harte.status(), range(4))] == [0] * 4


def test_a_later_releases_database_is_refused(engine):
    with writing(engine) as connection:
        connection.exec_driver_sql("UPDATE harte_version SET version_num = '9999'")
    with pytest.raises(HarteError, match="later release"):
        migrate(engine)


def test_every_message_is_an_article_a_repeat_or_a_dead_letter(engine):
    store(engine, MIXED)
    status = read_status(engine)
    assert [status[key] for key in ("messages", "articles", "repeats", "dead_letters")] == [
        6,
        2,
        1,
        3,
    ]
    letters = {letter["origin"]: letter for letter in find_dead_letters(engine, None)}
    assert base64.b64decode(letters["news/0@1"]["base64"]) == b"\xff\x00"
    assert "not UTF-8" in letters["news/0@1"]["reason"]


def test_a_replay_in_other_batches_changes_no_row(engine):
    store(engine, MIXED, default=0.9, probe=0.3)
    before = dump(engine)
    for offset, item in reversed(list(enumerate(MIXED))):
        store(engine, [item], offset, loss=0.9)
    assert dump(engine) == before
    assert all(before.values())


def test_a_batch_is_stored_whole_or_not_at_all(engine, monkeypatch):
    monkeypatch.setattr(recorder, "_dead_letter", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store(engine, MIXED, default=0.9, probe=0.3)
    assert not any(dump(engine).values())


def test_an_event_row(engine):
    item = {"id": 7, "text": "澜舟实业(609001.SH)公告，债券违约。", "time": "2026-08-19 09:05"}
    store(engine, [item], default=0.91234567)
    [row] = find_events(engine, EventFilter())
    expected = {
        "article_id": "7",
        "label": "default",
        "score": 0.9123,
        "uncertainty": 0.0877,
        "published_at": "2026-08-19T09:05:00+08:00",
        "companies": [{"code": "609001.SH", "name": "澜舟实业"}],
        "model_version": "test-1",
    }
    assert {key: row[key] for key in expected} == expected


def test_events_are_filtered_and_newest_first(engine):
    store(engine, [{"id": "a", "text": "跌100%", "time": "2026-08-01 23:00"}], default=0.9)
    store(engine, [{"id": "b", "text": "ST亏100万", "time": "2026-08-02 01:00"}], loss=0.9)

    def found(**wanted):
        return "".join(row["article_id"] for row in find_events(engine, EventFilter(**wanted)))

    assert found() == "ba"
    assert found(limit=1) == found(since=parse_time("2026-08-02")) == found(labels=("亏损",)) == "b"
    assert found(until=parse_time("2026-08-02")) == found(severity="high") == "a"
    assert found(labels=("credit",)) == found(search="100%") == "a"
    assert found(search="st亏") == found(search="亏") == "b"
    assert found(search="' OR 1=1 --") == ""
