"""Which articles an analyst should look at, and how urgently."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import Engine, select

from harte_core import SEVERITIES
from monitor.ingest.times import beijing_text
from monitor.store.schema import articles, review_items

if TYPE_CHECKING:
    from harte_core import Prediction, Taxonomy


def review_item(
    article_key: str, prediction: "Prediction", taxonomy: "Taxonomy", now: datetime, held_back: bool
) -> dict[str, Any] | None:
    """A row of `review_items`, or None if the model needs no help.

    An item that alerts is reviewed too when a label in doubt is critical or graver than the alert:
    a sure loss must not hide a possible default. So is a critical item that was `held_back` as
    another's rewrite, in case it is a second occurrence.
    """
    doubted, sure = (
        SEVERITIES.index(taxonomy.severity(keys))
        for keys in (prediction.doubtful, prediction.confident)
    )
    unsure = prediction.route == "review" or doubted > sure or SEVERITIES[doubted] == "critical"
    if not unsure and not (held_back and SEVERITIES[sure] == "critical"):
        return None
    suggestions = [
        {"label": key, "score": round(prediction.scores[key], 4), "evidence": sentence}
        for key, sentence in prediction.evidence.items()
    ]
    # Uncertainty is at most 1, so it only orders items of one severity.
    priority = round(2 * doubted + prediction.uncertainty, 4)
    return {
        "article_key": article_key,
        "priority": priority,
        "suggestions": suggestions,
        "created_at": now,
    }


def describe_items(engine: Engine, keys: Sequence[str]) -> list[dict[str, Any]]:
    """What an analyst needs to see of each item, in the order of `keys`."""
    query = (
        select(articles, review_items.c.suggestions)
        .join_from(review_items, articles)
        .where(articles.c.key.in_(keys))
    )
    with engine.connect() as connection:
        rows = {row.key: row for row in connection.execute(query)}
    return [
        {
            "article_id": row.feed_id or row.key,
            "published_at": beijing_text(row.published_at),
            "uncertainty": row.uncertainty,
            "suggestions": row.suggestions,
            "text": row.text,
            "source": row.source,
            "url": row.url,
            "model_version": row.model_version,
        }
        for row in (rows[key] for key in keys if key in rows)
    ]
