"""Everything that a batch writes. Writing the same batch again changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

import structlog
from sqlalchemy import Connection, Row, bindparam, insert, select

from harte_core import Prediction, Taxonomy
from monitor.alerts.raising import Told, raise_alert
from monitor.findings import Finding, events_of
from monitor.ingest.message import Message, digest
from monitor.ingest.parse import Article
from monitor.pipeline.batching import Batch
from monitor.review.items import review_item
from monitor.store.database import insert_new
from monitor.store.schema import articles, dead_letters, events, repeats, review_items

_LEAST_STORED_SCORE = 0.01
_STORED = select(articles.c.key, articles.c.id, articles.c.origin).where(
    articles.c.key.in_(bindparam("keys", expanding=True))
)

log = structlog.get_logger()


def _stored(connection: Connection, keys: Sequence[str]) -> Sequence[Row[str, int, str]]:
    return connection.execute(_STORED, {"keys": keys}).all()


def stored_origins(connection: Connection, keys: Sequence[str]) -> dict[str, str]:
    """For each of `keys` that is stored, the message that brought it."""
    return {row.key: row.origin for row in _stored(connection, keys)}


@dataclass(frozen=True)
class Recorder:
    taxonomy: Taxonomy
    model_version: str
    channels: Sequence[str]
    late_after: timedelta | None  # None when an archive's own times are the clock

    def record(
        self, connection: Connection, batch: Batch, predictions: Mapping[str, Prediction]
    ) -> None:
        """Call inside `writing`. `predictions` must cover each article that is not stored."""
        now = batch.received_at
        origins = stored_origins(connection, [article.key for _, article in batch.articles])
        new, repeated = [], []
        for message, article in batch.articles:
            if article.key not in origins:
                origins[article.key] = message.origin
                new.append((message, article))
            elif origins[article.key] != message.origin:
                repeated.append(
                    {"article_key": article.key, "origin": message.origin, "received_at": now}
                )

        if new:
            rows = [self._article_row(m, a, predictions[a.key], now) for m, a in new]
            connection.execute(insert(articles), rows)
            # The rest have neither an event nor a review.
            noticed = [a for _, a in new if predictions[a.key].route != "none"]
            ids = {row.key: row.id for row in _stored(connection, [a.key for a in noticed])}
            reviews = []
            for article in noticed:
                prediction = predictions[article.key]
                told = self._record_events(connection, ids[article.key], article, prediction, now)
                reviews.append(
                    review_item(article.key, prediction, self.taxonomy, now, told.in_other_words)
                )
            insert_new(connection, review_items, [item for item in reviews if item])
        insert_new(connection, repeats, repeated)
        insert_new(connection, dead_letters, [_dead_letter(*bad, now) for bad in batch.unreadable])

    def _is_late(self, article: Article, now: datetime) -> bool:
        return self.late_after is not None and now - (article.published_at or now) > self.late_after

    def _article_row(
        self, message: Message, article: Article, prediction: Prediction, now: datetime
    ) -> dict[str, Any]:
        scores = prediction.scores.items()
        return vars(article) | {
            "origin": message.origin,
            "received_at": now,
            "late": self._is_late(article, now),
            "route": prediction.route,
            "uncertainty": round(prediction.uncertainty, 4),
            "scores": {
                key: round(score, 4) for key, score in scores if score >= _LEAST_STORED_SCORE
            },
            "model_version": self.model_version,
        }

    def _record_events(
        self,
        connection: Connection,
        article_id: int,
        article: Article,
        prediction: Prediction,
        now: datetime,
    ) -> Told:
        if not prediction.labels:
            return Told(None)
        news = Finding(
            article_id=article_id,
            article=article,
            news_time=article.published_at or now,
            late=self._is_late(article, now),
            events=events_of(article.text, prediction, self.taxonomy),
            confident=frozenset(prediction.confident),
            hearsay=set(prediction.confident) <= set(prediction.hearsay),
            severity=self.taxonomy.severity(prediction.confident),
            uncertainty=round(prediction.uncertainty, 4),
            model_version=self.model_version,
        )
        told = raise_alert(connection, news, self.channels, now) if news.confident else Told(None)
        shared = {"article_id": article_id, "news_time": news.news_time, "alert_id": told.alert_id}
        connection.execute(insert(events), [asdict(event) | shared for event in news.events])
        return told


def _dead_letter(message: Message, reason: str, now: datetime) -> dict[str, Any]:
    log.warning("dead letter", origin=message.origin, reason=reason)
    return {
        "key": digest(message.origin, message.value),
        "origin": message.origin,
        "payload": message.value,
        "reason": reason,
        "received_at": now,
    }
