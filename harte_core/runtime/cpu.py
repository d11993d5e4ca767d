"""int8 inference in ONNX Runtime."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from joblib import cpu_count

from harte_core.bundle import WEIGHTS_FILE, Bundle
from harte_core.runtime import Output


class CpuRuntime:
    """Runs each text alone, on one core, and texts side by side.

    So nothing is padded, and activations are quantised by their own text's range only: a text's
    scores are the same to the last bit in any batch.
    """

    name = "cpu-int8"

    def __init__(self, bundle: Bundle, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every length of text
        options.add_external_initializers_from_files_in_memory(
            [WEIGHTS_FILE], [bundle.weights], [len(bundle.weights)]
        )
        self._session = onnxruntime.InferenceSession(
            bundle.graph, options, ["CPUExecutionProvider"]
        )
        # joblib's count respects a container's limit, as os.cpu_count does not.
        self._pool = ThreadPoolExecutor(threads or cpu_count(), "harte-cpu")

    def run(self, sequences: Sequence[list[int]]) -> list[Output]:
        return list(self._pool.map(self._run_one, sequences))

    def _run_one(self, ids: list[int]) -> Output:
        tables = self._session.run(None, {"ids": np.array([ids], dtype=np.int64)})
        return Output(*(table[0] for table in tables))
