"""The tables. A change here needs a revision in migrations/versions, which `REVISION` names."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "0002"


class Moment(TypeDecorator[datetime]):
    """An aware time. SQLite stores no zone, so it is always UTC there."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC)


Serial = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

articles = Table(
    "articles",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("origin", Text, nullable=False),
    Column("feed_id", Text),
    Column("source", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("url", Text),
    Column("published_at", Moment),
    Column("received_at", Moment, nullable=False, index=True),
    Column("late", Boolean, nullable=False, index=True),
    Column("route", Text, nullable=False),
    Column("uncertainty", Double, nullable=False),
    Column("scores", JSON, nullable=False),
    Column("model_version", Text, nullable=False),
)

# A later message with a stored article's identity. A row each, so that a replay counts none twice.
repeats = Table(
    "repeats",
    metadata,
    Column("article_key", ForeignKey("articles.key"), primary_key=True),
    Column("origin", Text, primary_key=True),
    Column("received_at", Moment, nullable=False),
)

dead_letters = Table(
    "dead_letters",
    metadata,
    Column("key", Text, primary_key=True),
    Column("origin", Text, nullable=False),
    Column("payload", LargeBinary, nullable=False),
    Column("reason", Text, nullable=False),
    Column("received_at", Moment, nullable=False),
)

# kind: `event` is sent by itself; `late` waits for a `digest`, and then names it.
alerts = Table(
    "alerts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("article_id", ForeignKey("articles.id"), unique=True),
    Column("digest_id", ForeignKey("alerts.id")),
    Column("payload", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
    # Its article's normalised text, and a company that any copy must name. Null: unknown.
    Column("normal", Text),
    Column("subject", Text),
    Index("ix_alerts_kind", "kind", "digest_id"),
)

events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("article_id", ForeignKey("articles.id"), nullable=False),
    Column("label", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("evidence", Text, nullable=False),
    Column("companies", JSON, nullable=False),
    # When the article was published, or else received.
    Column("news_time", Moment, nullable=False, index=True),
    # The alert that told of its story, which an earlier article may have raised.
    Column("alert_id", ForeignKey("alerts.id")),
    Index("ix_events_article_id", "article_id", "label", unique=True),
    Index("ix_events_label", "label", "news_time"),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("alert_id", ForeignKey("alerts.id"), nullable=False),
    Column("channel", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("sent_at", Moment),
    Column("last_error", Text),
    Index("ix_outbox_alert_id", "alert_id", "channel", unique=True),
    Index("ix_outbox_sent_at", "sent_at", "channel", "due_at"),
)

review_items = Table(
    "review_items",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("article_key", ForeignKey("articles.key"), nullable=False, unique=True),
    Column("priority", Double, nullable=False, index=True),
    Column("suggestions", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
)
