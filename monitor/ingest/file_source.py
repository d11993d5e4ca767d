"""A file, a folder or standard input as a source, followed as it grows."""

import json
import os
import queue
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

import structlog

from harte_core import HarteError
from monitor.ingest.files import (
    STANDARD_INPUT,
    SUFFIXES,
    kind_of,
    line_messages,
    read_messages,
    stream_name,
)
from monitor.ingest.message import Message

_READ_AHEAD = 64
_LOOK_SECONDS = 0.1
_TAIL_BYTES = 256

log = structlog.get_logger()


class FileSource:
    """Keeps no position: a restart reads from the top, and passes over what is stored."""

    def __init__(self, path: Path, *, follow: bool) -> None:
        if path != STANDARD_INPUT and not path.exists():
            raise HarteError(f"{path}: no such file or folder")
        self._path = path
        self._follow = follow and (path.is_file() or path.is_dir()) and path != STANDARD_INPUT
        self._queue: queue.Queue[Message] = queue.Queue(_READ_AHEAD)
        self._closed = Event()
        self._faults: list[Exception] = []
        self._reader = Thread(target=self._read, name="file-source", daemon=True)
        self._reader.start()

    def poll(self, seconds: float, *, paused: bool = False) -> list[Message]:
        messages = []
        if paused:
            self._closed.wait(seconds)
            return []
        with suppress(queue.Empty):
            messages.append(self._queue.get(timeout=seconds))
            while len(messages) < _READ_AHEAD:
                messages.append(self._queue.get_nowait())
        return messages

    def commit(self, messages: Sequence[Message]) -> None:
        """Nothing to note."""

    def drained(self) -> bool:
        return not self._reader.is_alive() and self._queue.empty()

    def close(self) -> None:
        """Raises what kept a file from being read, now that the rest is stored."""
        self._closed.set()
        if self._faults:
            raise self._faults[0]

    def _read(self) -> None:
        try:
            for message in self._followed() if self._follow else self._once():
                self._queue.put(message)
        except Exception as error:
            self._faults.append(error)

    def _once(self) -> Iterator[Message]:
        for path in self._files():
            try:
                yield from read_messages(path)
            except (HarteError, OSError) as error:
                self._faults.append(error)
                if len(self._faults) > 1:
                    log.error("cannot read a file", reason=str(error))

    def _followed(self) -> Iterator[Message]:
        files: dict[Path, _GrowingFile] = {}
        while not self._closed.is_set():
            known = files
            files = {path: known.get(path) or _GrowingFile(path) for path in self._files()}
            for file in (known | files).values():  # one that has gone may have been rotated
                try:
                    yield from file.news()
                except FileNotFoundError:
                    continue  # between a rotation's two steps
                except (HarteError, OSError) as error:
                    log.error("cannot read a file; waiting for it to change", reason=str(error))
            self._closed.wait(_LOOK_SECONDS)

    def _files(self) -> list[Path]:
        if not self._path.is_dir():
            return [self._path]
        visible = (path for path in self._path.iterdir() if not path.name.startswith((".", "~")))
        return sorted(path for path in visible if kind_of(path) in SUFFIXES and path.is_file())


class _GrowingFile:
    """JSON Lines are read on from where they ended. Other kinds are read again once they settle."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen: tuple[int, ...] = ()
        self._done: tuple[int, ...] = ()
        self._inode: int | None = None
        self._position, self._lines, self._tail = 0, 0, b""

    def news(self) -> Iterator[Message]:
        yield from self._left_in_rotated()
        stat = self._path.stat()
        state = (stat.st_ino, stat.st_size, stat.st_mtime_ns)
        settled, self._seen = state == self._seen, state
        appendable = self._path.suffix.lower() not in (".gz", ".json", ".csv", ".tsv", ".txt")
        if state != self._done and (appendable or settled):
            self._done = state
            yield from self._appended(self._path) if appendable else read_messages(self._path)

    def _left_in_rotated(self) -> Iterator[Message]:
        """The last lines of the file that was being read, if it has since been renamed."""
        if self._inode is None or _inode(self._path) == self._inode:
            return
        siblings = self._path.resolve().parent.iterdir()
        if renamed := next((path for path in siblings if _inode(path) == self._inode), None):
            yield from self._appended(renamed)
        self._inode = None

    def _appended(self, path: Path) -> Iterator[Message]:
        stream = stream_name(self._path)
        with path.open("rb") as file:
            self._inode = os.fstat(file.fileno()).st_ino
            file.seek(self._position - len(self._tail))
            if file.read(len(self._tail)) != self._tail:  # rotated or rewritten
                self._position, self._lines, self._tail = file.seek(0), 0, b""
            for line in file:
                if not line.endswith(b"\n") and not _is_whole(line):
                    return
                yield from line_messages([line], stream, self._lines + 1)
                self._position += len(line)
                self._lines += line.endswith(b"\n")
                self._tail = (self._tail + line)[-_TAIL_BYTES:]


def _inode(path: Path) -> int | None:
    with suppress(FileNotFoundError):
        return path.stat().st_ino
    return None


def _is_whole(line: bytes) -> bool:
    """Whether a line with no end is all there, rather than half written."""
    try:
        return isinstance(json.loads(line, strict=False), dict)
    except (ValueError, RecursionError):
        return False
