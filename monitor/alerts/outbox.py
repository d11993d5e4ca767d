"""Alerts wait in SQL until their channel has taken them: at least once, and never given up on."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import Connection, Engine, bindparam, func, insert, select, update

from monitor.alerts.channels import Channel, DeliveryError
from monitor.store.database import stepping
from monitor.store.schema import alerts, outbox

# While one worker sends an alert no other does. If it dies, the alert is due again after this.
_LEASE = timedelta(minutes=2)
_LONGEST_BACK_OFF_SECONDS = 60

_UNSENT = outbox.c.sent_at.is_(None) & (outbox.c.channel == bindparam("name"))
_DUE = _UNSENT & (outbox.c.due_at <= bindparam("now"))
_NEXT = select(outbox.c.id).where(_DUE).order_by(outbox.c.due_at, outbox.c.id).limit(1)
_COUNT = select(func.count()).where(_UNSENT)
# One statement, so that of two workers only one gets the row.
_CLAIM = (
    update(outbox)
    .where(outbox.c.id == _NEXT.with_for_update(skip_locked=True).correlate(None).scalar_subquery())
    .values(due_at=bindparam("until"), attempts=outbox.c.attempts + 1)
    .returning(outbox.c.id, outbox.c.alert_id, outbox.c.attempts)
)
_PAYLOAD = select(alerts.c.payload).where(alerts.c.id == bindparam("id"))
_SETTLE = update(outbox).where(outbox.c.id == bindparam("row"))

log = structlog.get_logger()


def enqueue(connection: Connection, alert_id: str, channels: Sequence[str], now: datetime) -> None:
    row = {"alert_id": alert_id, "attempts": 0, "due_at": now}
    connection.execute(insert(outbox), [row | {"channel": channel} for channel in channels])


def send_next(
    engine: Engine, channel: Channel, clock: Callable[[], datetime] = lambda: datetime.now(UTC)
) -> int:
    """Try the channel's next due alert, if it has one. Returns how many remain unsent."""
    turn = {"name": channel.name, "now": (now := clock()), "until": now + _LEASE}
    with stepping(engine) as connection:
        left = connection.execute(_COUNT, turn).scalar_one()
        row = connection.execute(_CLAIM, turn).first() if left else None
        if row is None:
            return left
        payload = connection.execute(_PAYLOAD, {"id": row.alert_id}).scalar_one()
    outcome: dict[str, object]
    try:
        channel.send(payload)
    except DeliveryError as error:
        log.warning("alert not delivered yet", channel=channel.name, reason=str(error))
        back_off = min(2 ** min(row.attempts - 1, 10), _LONGEST_BACK_OFF_SECONDS)
        due_at = clock() + timedelta(seconds=back_off)
        outcome = {"due_at": due_at, "last_error": f"{channel.name}: {error}"}
    else:
        outcome, left = {"sent_at": clock()}, left - 1
    with stepping(engine) as connection:
        connection.execute(_SETTLE, outcome | {"row": row.id})
    return left
