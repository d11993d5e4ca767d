"""The catch-up digest, in which late events leave together."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Engine, func, insert, select, update

from harte_core import SEVERITIES
from monitor.alerts.outbox import enqueue
from monitor.alerts.wording import digest_text
from monitor.ingest.message import digest
from monitor.store.database import writing
from monitor.store.schema import alerts

# A steady trickle of late news must not put the digest off for ever.
_LONGEST_WAIT = timedelta(minutes=30)


def queue_digest(engine: Engine, channels: Sequence[str], now: datetime, lull: timedelta) -> None:
    """Put the waiting late alerts into one digest, if none has been added for `lull`."""
    waiting = (alerts.c.kind == "late", alerts.c.digest_id.is_(None))
    with engine.connect() as connection:
        span = select(func.min(alerts.c.created_at), func.max(alerts.c.created_at)).where(*waiting)
        oldest, newest = connection.execute(span).one()
    if oldest is None or (lull and now - newest < lull and now - oldest < _LONGEST_WAIT):
        return
    with writing(engine) as connection:
        items = sorted(
            connection.scalars(select(alerts.c.payload).where(*waiting)),
            key=lambda item: (-SEVERITIES.index(item["severity"]), item["published_at"]),
        )
        if not items:
            return  # another worker was first
        digest_id = digest("digest", *(item["id"] for item in items))
        payload = {
            "id": digest_id,
            "kind": "digest",
            "severity": items[0]["severity"],
            "items": items,
            "text": digest_text(items),
        }
        row = {"id": digest_id, "kind": "digest", "payload": payload, "created_at": now}
        connection.execute(insert(alerts), row)
        connection.execute(update(alerts).where(*waiting).values(digest_id=digest_id))
        enqueue(connection, digest_id, channels, now)
