"""Alerts wait in SQL until their channel has taken them: at least once, and never given up on."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import Connection, Engine, func, insert, select, update

from monitor.alerts.channels import Channel, DeliveryError
from monitor.store.database import writing
from monitor.store.schema import alerts, outbox

# While one worker sends an alert no other does. If it dies, the alert is due again after this.
_LEASE = timedelta(minutes=2)
_LONGEST_BACK_OFF_SECONDS = 60

log = structlog.get_logger()


def enqueue(connection: Connection, alert_id: str, channels: Sequence[str], now: datetime) -> None:
    row = {"alert_id": alert_id, "attempts": 0, "due_at": now}
    connection.execute(insert(outbox), [row | {"channel": channel} for channel in channels])


def send_next(
    engine: Engine, channel: Channel, clock: Callable[[], datetime] = lambda: datetime.now(UTC)
) -> int:
    """Try the channel's next due alert, if it has one. Returns how many remain unsent."""
    unsent = (outbox.c.sent_at.is_(None), outbox.c.channel == channel.name)
    due = (
        select(outbox.c.id, outbox.c.attempts, alerts.c.payload)
        .join_from(outbox, alerts)
        .where(*unsent, outbox.c.due_at <= clock())
        .order_by(outbox.c.due_at, outbox.c.id)
        .limit(1)
    )
    with engine.connect() as connection:
        left = connection.execute(select(func.count()).where(*unsent)).scalar_one()
    if not left:
        return 0
    with writing(engine) as connection:
        row = connection.execute(due).first()
        if row is None:
            return left
        change = update(outbox).where(outbox.c.id == row.id)
        connection.execute(change.values(due_at=clock() + _LEASE, attempts=row.attempts + 1))
    try:
        channel.send(row.payload)
    except DeliveryError as error:
        log.warning("alert not delivered yet", channel=channel.name, reason=str(error))
        back_off = timedelta(seconds=min(2 ** min(row.attempts, 10), _LONGEST_BACK_OFF_SECONDS))
        change = change.values(due_at=clock() + back_off, last_error=f"{channel.name}: {error}")
    else:
        change, left = change.values(sent_at=clock()), left - 1
    with writing(engine) as connection:
        connection.execute(change)
    return left
