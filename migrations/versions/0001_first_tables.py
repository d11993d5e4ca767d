"""Articles, events, alerts, the outbox, review items and dead letters."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Moment = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "articles",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("feed_id", sa.Text),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("published_at", Moment),
        sa.Column("received_at", Moment, nullable=False, index=True),
        sa.Column("late", sa.Boolean, nullable=False),
        sa.Column("route", sa.Text, nullable=False),
        sa.Column("uncertainty", sa.Double, nullable=False),
        sa.Column("scores", sa.JSON, nullable=False),
        sa.Column("model_version", sa.Text, nullable=False),
    )
    op.create_table(
        "repeats",
        sa.Column("article_key", sa.Text, sa.ForeignKey("articles.key"), primary_key=True),
        sa.Column("origin", sa.Text, primary_key=True),
        sa.Column("received_at", Moment, nullable=False),
    )
    op.create_table(
        "dead_letters",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("payload", sa.LargeBinary, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("received_at", Moment, nullable=False),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("article_id", Serial, sa.ForeignKey("articles.id"), unique=True),
        sa.Column("digest_id", sa.Text, sa.ForeignKey("alerts.id")),
        sa.Column("payload", sa.JSON, nullable=False),
        sa.Column("created_at", Moment, nullable=False),
        sa.Index("ix_alerts_kind", "kind", "digest_id"),
    )
    op.create_table(
        "events",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("article_id", Serial, sa.ForeignKey("articles.id"), nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("category", sa.Text, nullable=False),
        sa.Column("severity", sa.Text, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("evidence", sa.Text, nullable=False),
        sa.Column("companies", sa.JSON, nullable=False),
        sa.Column("news_time", Moment, nullable=False, index=True),
        sa.Column("alert_id", sa.Text, sa.ForeignKey("alerts.id")),
        sa.Index("ix_events_article_id", "article_id", "label", unique=True),
        sa.Index("ix_events_label", "label", "news_time"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("alert_id", sa.Text, sa.ForeignKey("alerts.id"), nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_at", Moment, nullable=False),
        sa.Column("sent_at", Moment),
        sa.Column("last_error", sa.Text),
        sa.Index("ix_outbox_alert_id", "alert_id", "channel", unique=True),
        sa.Index("ix_outbox_sent_at", "sent_at", "channel", "due_at"),
    )
    op.create_table(
        "review_items",
        sa.Column("id", Serial, primary_key=True),
        sa.Column(
            "article_key", sa.Text, sa.ForeignKey("articles.key"), nullable=False, unique=True
        ),
        sa.Column("priority", sa.Double, nullable=False, index=True),
        sa.Column("suggestions", sa.JSON, nullable=False),
        sa.Column("created_at", Moment, nullable=False),
    )
