"""Floating-point inference in torch, in buckets of like length: the GPU's path."""

from collections import defaultdict
from collections.abc import Sequence
from threading import Lock

import numpy as np
import structlog
import torch
from torch import Tensor

from harte_core.errors import HarteError
from harte_core.model.harte import Harte
from harte_core.model.precision import halved
from harte_core.runtime import Output
from harte_core.runtime.graphs import Graphs

_BATCH_TOKENS = 8192
_BUCKET_TOKENS = 16

log = structlog.get_logger()


class TorchRuntime:
    """A text is padded by its own length alone, so its neighbours do not change its rounding."""

    def __init__(self, model: Harte, device: str, *, bf16: bool = False) -> None:
        self.name = f"{device}-{'bf16' if bf16 else 'fp32'}"
        self._device = torch.device(device)
        self._model = (halved(model) if bf16 else model).eval().to(self._device)
        self._on_gpu = self._device.type == "cuda"
        # In float32 the products take far longer than their launches, and a graph gains nothing.
        self._graphs = Graphs(self._model) if self._on_gpu and bf16 else None
        self._budget = _BATCH_TOKENS
        self._turn = Lock()

    @torch.inference_mode()
    def run(self, sequences: Sequence[list[int]]) -> list[Output]:
        """When memory runs out, it starts over in batches of half the size, and keeps to that."""
        with self._turn:
            while True:
                try:
                    return self._run_buckets(sequences)
                except torch.OutOfMemoryError:
                    if self._budget < 2 * _BUCKET_TOKENS:
                        raise HarteError("the GPU has no memory left for even one text") from None
                # Outside the handler, whose traceback would keep the failed batch's tensors.
                self._budget //= 2
                if self._graphs:
                    self._graphs = Graphs(self._model)
                log.warning("the GPU's memory ran out: batches are halved", tokens=self._budget)

    def _run_buckets(self, sequences: Sequence[list[int]]) -> list[Output]:
        buckets = defaultdict(list)
        for row, ids in enumerate(sequences):
            padded = len(ids) + -len(ids) % _BUCKET_TOKENS
            buckets[min(padded, self._model.shape.positions)].append(row)
        launched = []
        for length, rows in sorted(buckets.items(), reverse=True):
            most = max(self._budget // length, 1)
            for start in range(0, len(rows), most):
                batch = rows[start : start + most]
                launched.append((batch, self._launch([sequences[r] for r in batch], length, most)))
        if self._on_gpu:
            torch.cuda.synchronize(self._device)
        outputs: dict[int, Output] = {}
        for batch, tensors in launched:
            # Copied, or one result that is kept would hold a batch's pinned memory.
            tables = (tensor.numpy().copy() for tensor in tensors)
            outputs.update(zip(batch, map(Output, *tables), strict=True))
        return [outputs[row] for row in range(len(sequences))]

    def _launch(self, sequences: list[list[int]], length: int, most: int) -> list[Tensor]:
        """Does not wait for a GPU: the tensors hold their values only once it is synchronised."""
        host = torch.empty(len(sequences), length, dtype=torch.int64, pin_memory=self._on_gpu)
        table: np.ndarray = host.fill_(-1).numpy()
        for row, ids in zip(table, sequences, strict=True):
            row[: len(ids)] = ids
        padded = host.to(self._device, non_blocking=True)
        inputs = padded.clamp(min=0), padded >= 0
        tensors = self._graphs.replay(*inputs, most) if self._graphs else self._model(*inputs)
        return [tensor.to("cpu", non_blocking=True) for tensor in tensors]
