"""Spares the network the passages that feeds reprint word for word."""

from collections.abc import Sequence
from threading import Lock

from cachetools import LRUCache

from harte_core.runtime import Output, Runtime

_PASSAGES = 4096


class Remembering:
    def __init__(self, runtime: Runtime) -> None:
        self.name, self._runtime = runtime.name, runtime
        # As text, since a tuple of ids would take ten times the memory.
        self._outputs: LRUCache[str, Output] = LRUCache(_PASSAGES)
        self._lock = Lock()

    def run(self, sequences: Sequence[list[int]]) -> list[Output]:
        keys = ["".join(map(chr, ids)) for ids in sequences]
        with self._lock:
            known = {key: self._outputs[key] for key in keys if key in self._outputs}
        new = {key: ids for key, ids in zip(keys, sequences, strict=True) if key not in known}
        found = dict(zip(new, self._runtime.run(list(new.values())), strict=True))
        with self._lock:
            self._outputs.update(found)
        known |= found
        return [known[key] for key in keys]
