"""What people ask of the record."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Engine, Table, func, or_, select

from harte_core import SEVERITIES, Severity
from monitor.ingest.times import beijing_text
from monitor.store.schema import (
    alerts,
    articles,
    dead_letters,
    events,
    outbox,
    repeats,
    review_items,
)

_EVENT_COLUMNS = (
    events.c.id,
    func.coalesce(articles.c.feed_id, articles.c.key).label("article_id"),
    articles.c.published_at,
    events.c.companies,
    events.c.label,
    events.c.name,
    events.c.category,
    events.c.severity,
    events.c.score,
    articles.c.uncertainty,
    articles.c.route,
    events.c.evidence,
    articles.c.title,
    articles.c.source,
    articles.c.url,
    events.c.alert_id,
    articles.c.model_version,
)
EVENT_FIELDS = [column.name for column in _EVENT_COLUMNS]


@dataclass(frozen=True)
class EventFilter:
    labels: tuple[str, ...] = ()  # labels or categories
    severity: Severity = "low"  # this or graver
    since: datetime | None = None
    until: datetime | None = None  # exclusive
    search: str | None = None  # in the article's text
    limit: int | None = None


def find_events(engine: Engine, wanted: EventFilter) -> Iterator[dict[str, Any]]:
    """Newest first."""
    query = (
        select(*_EVENT_COLUMNS)
        .join_from(events, articles)
        .where(events.c.severity.in_(SEVERITIES[SEVERITIES.index(wanted.severity) :]))
        .order_by(events.c.news_time.desc(), events.c.id.desc())
        .limit(wanted.limit)
    )
    if wanted.labels:
        columns = (events.c.label, events.c.name, events.c.category)
        query = query.where(or_(*(column.in_(wanted.labels) for column in columns)))
    if wanted.since:
        query = query.where(events.c.news_time >= wanted.since)
    if wanted.until:
        query = query.where(events.c.news_time < wanted.until)
    if wanted.search:
        # Folding the case of every article takes longer than the search itself.
        cased = wanted.search.lower() != wanted.search.upper()
        contains = articles.c.text.icontains if cased else articles.c.text.contains
        query = query.where(contains(wanted.search, autoescape=True))
    with engine.connect() as connection:
        for row in connection.execution_options(yield_per=1000).execute(query):
            yield row._asdict() | {"published_at": beijing_text(row.published_at)}


def find_dead_letters(engine: Engine, limit: int | None) -> Iterator[dict[str, Any]]:
    """Newest first."""
    query = select(dead_letters).order_by(dead_letters.c.received_at.desc()).limit(limit)
    with engine.connect() as connection:
        for row in connection.execution_options(yield_per=100).execute(query):
            yield {
                "origin": row.origin,
                "reason": row.reason,
                "received_at": beijing_text(row.received_at),
                "preview": row.payload[:200].decode(errors="replace"),
                "base64": base64.b64encode(row.payload).decode(),
            }


def read_status(engine: Engine) -> dict[str, Any]:
    """Counts, all as of one moment."""

    def count(table: Table, *conditions: ColumnElement[bool]) -> ColumnElement[int]:
        return select(func.count()).select_from(table).where(*conditions).scalar_subquery()

    unsent = outbox.c.sent_at.is_(None)
    last_error = select(outbox.c.last_error).where(unsent, outbox.c.last_error.is_not(None))
    columns: dict[str, ColumnElement[Any]] = {
        "articles": count(articles),
        "repeats": count(repeats),
        "dead_letters": count(dead_letters),
        "late": count(articles, articles.c.late),
        "events": count(events),
        "alerts": count(alerts, alerts.c.kind == "event"),
        "digests": count(alerts, alerts.c.kind == "digest"),
        "review_pending": count(review_items),
        "outbox_pending": count(outbox, unsent),
        "outbox_error": last_error.order_by(outbox.c.due_at.desc()).limit(1).scalar_subquery(),
        "last_article_at": select(func.max(articles.c.received_at)).scalar_subquery(),
    }
    with engine.connect() as connection:
        row = connection.execute(select(*(c.label(name) for name, c in columns.items()))).one()
    status = row._asdict() | {"last_article_at": beijing_text(row.last_article_at)}
    return {"messages": row.articles + row.repeats + row.dead_letters} | status
