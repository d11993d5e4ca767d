"""Floating-point inference in torch, in batches of like length: the GPU's path."""

from collections.abc import Sequence

import torch

from harte_core.bundle import Bundle
from harte_core.model.batch import by_length, pad
from harte_core.model.int8 import restore
from harte_core.runtime import Output

_BATCH_TOKENS = 16_384


class TorchRuntime:
    def __init__(self, bundle: Bundle, device: str) -> None:
        self.name = f"{device}-fp32"
        self._device = torch.device(device)
        self._model = restore(bundle).to(self._device)

    @torch.inference_mode()
    def run(self, sequences: Sequence[list[int]]) -> list[Output]:
        outputs: dict[int, Output] = {}
        for rows in by_length(sequences, range(len(sequences)), _BATCH_TOKENS):
            tensors = self._model(*pad([sequences[row] for row in rows], self._device))
            tables = (tensor.cpu().numpy() for tensor in tensors)
            outputs.update(zip(rows, map(Output, *tables), strict=True))
        return [outputs[row] for row in range(len(sequences))]
