"""int8 inference in ONNX Runtime."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import cpu_count

from harte_core.bundle import WEIGHTS_FILE, Bundle
from harte_core.runtime import Output
from harte_core.sessions import open_session


class CpuRuntime:
    """Runs each text alone, on one core, and texts side by side.

    So nothing is padded, and activations are quantised by their own text's range only: a text's
    scores are the same to the last bit in any batch.
    """

    name = "cpu-int8"

    def __init__(self, bundle: Bundle, threads: int | None = None) -> None:
        self._session = open_session(bundle.graph, {WEIGHTS_FILE: bundle.weights})
        # joblib's count respects a container's limit, as os.cpu_count does not.
        self._pool = ThreadPoolExecutor(threads or cpu_count(), "harte-cpu")

    def run(self, sequences: Sequence[list[int]]) -> list[Output]:
        # Longest first, so that the cores finish together.
        rows = sorted(range(len(sequences)), key=lambda row: -len(sequences[row]))
        futures = {row: self._pool.submit(self._run_one, sequences[row]) for row in rows}
        return [futures[row].result() for row in range(len(sequences))]

    def _run_one(self, ids: list[int]) -> Output:
        tables = self._session.run(None, {"ids": np.array([ids], dtype=np.int64)})
        return Output(*(table[0] for table in tables))
