"""Serves the API on loopback, beside a worker."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import structlog
import uvicorn
from fastapi import FastAPI

from monitor.outages import first_line

_STOP_SECONDS = 2

log = structlog.get_logger()


@contextmanager
def serving(app: FastAPI, port: int) -> Iterator[None]:
    """A port that is taken, as by another worker on this machine, does not keep news unread."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        log.warning("no HTTP API: give this worker another http.port", reason=first_line(error))
        listener = None
    if listener is None:
        yield
        return
    # Connections inherit it. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=_STOP_SECONDS)
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), name="http", daemon=True)
    log.info("serving the HTTP API", url=f"http://127.0.0.1:{listener.getsockname()[1]}")
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(2 * _STOP_SECONDS)
