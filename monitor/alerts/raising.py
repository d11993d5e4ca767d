"""Raises one alert a story."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, Text, bindparam, insert, or_, select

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
_CANDIDATES = (
    select(alerts.c.id, alerts.c.payload, articles.c.text)
    .join_from(events, alerts, alerts.c.article_id == events.c.article_id)
    .join(articles, articles.c.id == alerts.c.article_id)
    .where(
        events.c.label == bindparam("label"),
        events.c.news_time.between(bindparam("since"), bindparam("until")),
        or_(alerts.c.kind == "event", alerts.c.kind == bindparam("other_kind")),
        # Two tellings of a story name each other's companies. In results season that spares
        # `repeats` hundreds of alerts.
        or_(
            alerts.c.normal.is_(None),
            alerts.c.normal.contains(bindparam("name"))
            & bindparam("normal", type_=Text).contains(alerts.c.subject),
        ),
    )
    .order_by(events.c.news_time)
)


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
    telling = _telling(news.article.text, payload, news.confident)
    if earlier := _earlier_alert(connection, news, telling):
        return earlier
    if news.late and news.severity == "low":
        return Told(None)
    row = {"id": payload["id"], "kind": payload["kind"], "payload": payload, "created_at": now}
    row |= {"normal": telling.normal, "subject": _longest(telling.companies)}
    connection.execute(insert(alerts), row | {"article_id": news.article_id})
    if not news.late:
        enqueue(connection, payload["id"], channels, now)
    return Told(payload["id"])


def _longest(names: frozenset[str]) -> str:
    return max(sorted(names), key=len, default="")


def _earlier_alert(connection: Connection, news: Finding, telling: Telling) -> Told | None:
    wanted = {
        "label": min(news.confident),
        "since": news.news_time - _STORY_SPAN,
        "until": news.news_time + _STORY_SPAN,
        # A late copy woke no one, so it holds back only other late copies.
        "other_kind": "late" if news.late else "event",
        "name": _longest(telling.companies or telling.parties),
        "normal": telling.normal,
    }
    for alert_id, told, text in connection.execute(_CANDIDATES, wanted).all():
        if (
            news.confident <= {event["label"] for event in told["events"]}
            and SEVERITIES.index(news.severity) <= SEVERITIES.index(told["severity"])
            and (news.hearsay or not told["hearsay"])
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
