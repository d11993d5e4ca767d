"""Raises one alert a story."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, insert, select

from harte_core import SEVERITIES
from monitor.alerts.outbox import enqueue
from monitor.alerts.story import is_reprint, repeats
from monitor.alerts.telling import Telling
from monitor.alerts.wording import alert_text
from monitor.findings import Finding
from monitor.ingest.message import digest
from monitor.ingest.times import beijing_text
from monitor.store.schema import alerts, articles, events

_STORY_SPAN = timedelta(hours=72)


class Told(NamedTuple):
    alert_id: str | None
    in_other_words: bool = False  # held back as a rewrite, which is a judgement


def raise_alert(
    connection: Connection, news: Finding, channels: Sequence[str], now: datetime
) -> Told:
    """The alert, earlier or new, that tells of `news`. Call inside `writing`.

    Late news waits for the catch-up digest, or gets no alert if its severity is low.
    """
    payload = _payload(news)
    if earlier := _earlier_alert(connection, news, payload):
        return earlier
    if news.late and news.severity == "low":
        return Told(None)
    row = {"id": payload["id"], "kind": payload["kind"], "payload": payload, "created_at": now}
    connection.execute(insert(alerts), row | {"article_id": news.article_id})
    if not news.late:
        enqueue(connection, payload["id"], channels, now)
    return Told(payload["id"])


def _earlier_alert(connection: Connection, news: Finding, payload: dict[str, Any]) -> Told | None:
    candidates = (
        select(alerts.c.id, alerts.c.payload, articles.c.text)
        .join_from(events, articles)
        .join(alerts, alerts.c.article_id == articles.c.id)
        .where(
            events.c.label == min(news.confident),
            events.c.news_time.between(news.news_time - _STORY_SPAN, news.news_time + _STORY_SPAN),
            # A late copy woke no one, so it holds back only other late copies.
            alerts.c.kind.in_(["event", "late"] if news.late else ["event"]),
        )
        .order_by(events.c.news_time)
    )
    telling = _telling(news.article.text, payload, news.confident)
    for alert_id, told, text in connection.execute(candidates).all():
        if (
            news.confident <= {event["label"] for event in told["events"]}
            and SEVERITIES.index(news.severity) <= SEVERITIES.index(told["severity"])
            and (payload["hearsay"] or not told["hearsay"])
            and repeats(telling, earlier := _telling(text, told, news.confident))
        ):
            return Told(alert_id, not is_reprint(telling, earlier))
    return None


def _telling(text: str, payload: dict[str, Any], labels: frozenset[str]) -> Telling:
    evidence = (event["evidence"] for event in payload["events"] if event["label"] in labels)
    return Telling.of(text, tuple("\n".join(evidence).split("\n")))


def _payload(news: Finding) -> dict[str, Any]:
    """The JSON that docs/alerts.md describes."""
    article = news.article
    payload = {
        "id": digest("alert", article.key),
        "kind": "late" if news.late else "event",
        "severity": news.severity,
        "hearsay": news.hearsay,
        "events": [asdict(event) for event in news.events],
        "uncertainty": news.uncertainty,
        "article_id": article.feed_id or article.key,
        "title": article.title,
        "source": article.source,
        "url": article.url,
        "published_at": beijing_text(article.published_at),
        "model_version": news.model_version,
    }
    return payload | {"text": alert_text(payload)}
