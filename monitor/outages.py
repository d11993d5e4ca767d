"""Waiting for a server that is down."""

from collections.abc import Callable
from threading import Event
from typing import TypeVar

import structlog
import tenacity

T = TypeVar("T")

log = structlog.get_logger()


class StoppedWaitingError(Exception):
    """The worker was told to stop while a server was down."""


def first_line(error: BaseException | None) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def wait_out(
    server: str, errors: tuple[type[Exception], ...], stop: Event, action: Callable[[], T]
) -> T:
    """Repeat `action` until it raises none of `errors`, or until `stop` is set."""

    def report(state: tenacity.RetryCallState) -> None:
        reason = first_line(state.outcome.exception() if state.outcome else None)
        log.warning(f"waiting for {server}", reason=reason)

    def sleep(seconds: float) -> None:
        if stop.wait(seconds):
            raise StoppedWaitingError(server)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(errors),
        wait=tenacity.wait_exponential(0.25, max=10),
        before_sleep=report,
        sleep=sleep,
    )(action)
