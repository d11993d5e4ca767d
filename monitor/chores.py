"""Work that a worker repeats beside its pipeline."""

import time
from collections.abc import Callable
from threading import Event, Thread

import structlog

from monitor.outages import first_line

_IDLE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 10.0

log = structlog.get_logger()


class Chore:
    """Runs `step` on a thread of its own: when woken, and otherwise every second.

    `step` does a bounded piece of work and returns how much is left. A step that raises is tried
    again later, so a dead server holds up only its own chore.
    """

    def __init__(self, name: str, step: Callable[[], int]) -> None:
        self.name = name
        self._step = step
        self._wake, self._finishing, self._abandoned = Event(), Event(), Event()
        self._last_progress = time.monotonic()
        self._thread = Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def finish(self, patience: Callable[[], float]) -> bool:
        """Block until no work is left (True), or it has not shrunk for `patience()` seconds."""
        self._last_progress = time.monotonic()
        self._finishing.set()
        self.wake()
        while self._thread.is_alive() and time.monotonic() - self._last_progress < patience():
            self._thread.join(0.05)
        finished = not self._thread.is_alive()
        self._abandoned.set()
        return finished

    def _run(self) -> None:
        left, pause = 0, _IDLE_SECONDS
        while not self._abandoned.is_set():
            self._wake.clear()
            last_round, before = self._finishing.is_set(), left
            try:
                left = self._step()
            except Exception as error:
                log.warning(f"{self.name} is waiting", reason=first_line(error))
                self._abandoned.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                continue
            pause = _IDLE_SECONDS
            if last_round and not left:
                return
            if left < before:
                self._last_progress = time.monotonic()
            if not left or left == before:
                self._wake.wait(_IDLE_SECONDS)
