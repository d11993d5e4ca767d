"""CUDA graphs, which launch a whole network's kernels at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from harte_core.model.harte import Harte

_WARM_UP_RUNS = 2


class _Captured(NamedTuple):
    graph: torch.cuda.CUDAGraph
    ids: Tensor
    mask: Tensor
    outputs: tuple[Tensor, ...]


class Graphs:
    """One for each shape of batch, captured when it is first met."""

    def __init__(self, model: Harte) -> None:
        self._model = model
        self._captured: dict[tuple[int, int], _Captured] = {}
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]

    def replay(self, ids: Tensor, mask: Tensor, rows: int) -> list[Tensor]:
        """The model's outputs, which the next replay overwrites: all graphs share their memory.

        A batch is always filled to `rows`, with whatever was there before. Another shape would get
        other kernels, which round otherwise.
        """
        used, shape = len(ids), (rows, ids.shape[1])
        if shape not in self._captured:
            self._captured[shape] = self._capture(ids.new_zeros(shape), mask.new_ones(shape))
        captured = self._captured[shape]
        captured.ids[:used], captured.mask[:used] = ids, mask
        captured.graph.replay()
        return [output[:used] for output in captured.outputs]

    def _capture(self, ids: Tensor, mask: Tensor) -> _Captured:
        # cuBLAS and cuDNN set themselves up on a stream at first use, which cannot be captured.
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            for _ in range(_WARM_UP_RUNS):
                self._model(ids, mask)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            outputs = self._model(ids, mask)
        return _Captured(graph, ids, mask, outputs)
