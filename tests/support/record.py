"""Writing to and reading from a record, with predictions that a test dictates."""

from datetime import timedelta

from sqlalchemy import func, select

from harte_core import Label, Prediction, Taxonomy
from harte_core.hearsay import is_hearsay
from monitor.config import BatchSettings
from monitor.pipeline.batching import Batcher
from monitor.pipeline.recorder import Recorder
from monitor.store.database import writing
from monitor.store.schema import metadata
from tests.support.news import message

TAXONOMY = Taxonomy(
    [
        Label("credit", "信用"),
        Label("conduct", "经营"),
        Label("default", "债务违约", "credit", "critical"),
        Label("probe", "立案调查", "conduct", "critical"),
        Label("penalty", "行政处罚", "conduct", "high"),
        Label("loss", "亏损", "conduct", "low"),
    ]
)


def prediction(text, **scores):
    labels = tuple(key for key, score in scores.items() if score >= 0.5)
    confident = tuple(key for key, score in scores.items() if score >= 0.8)
    return Prediction(
        labels=labels,
        primary=tuple(TAXONOMY[key].parent for key in labels),
        scores=scores,
        uncertainty=max((min(score, 1 - score) for score in scores.values()), default=0),
        route="alert" if confident else "review" if scores else "none",
        confident=confident,
        doubtful=tuple(key for key in scores if key not in confident),
        hearsay=labels if is_hearsay(text) else (),
        denied=(),
        evidence=dict.fromkeys(scores, text),
        mentions={},
    )


def store(engine, items, first=0, late_after=timedelta(hours=24), **scores):
    """Record `items`, as messages from offset `first`, each with these scores."""
    batcher = Batcher(BatchSettings(max_tokens=10**9))
    for offset, item in enumerate(items, first):
        batcher.add(message({"text": item} if isinstance(item, str) else item, offset))
    batch = batcher.take(early=True)
    predictions = {a.key: prediction(a.text, **scores) for _, a in batch.articles}
    with writing(engine) as connection:
        Recorder(TAXONOMY, "test-1", ["webhook"], late_after).record(connection, batch, predictions)


def dump(engine):
    """Every row of every table."""
    with engine.connect() as connection:
        return {
            name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for name, table in metadata.tables.items()
        }


def count(engine, table):
    with engine.connect() as connection:
        return connection.scalar(select(func.count()).select_from(metadata.tables[table]))
