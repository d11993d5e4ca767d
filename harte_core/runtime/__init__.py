"""The two ways to run a bundle's network, and the choice between them."""

import ctypes
import sys
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from harte_core.bundle import Bundle
from harte_core.choices import Device
from harte_core.errors import HarteError


class Output(NamedTuple):
    """Each has one value a label."""

    probabilities: NDArray[np.float32]  # before calibration
    strongest_tokens: NDArray[np.int64]
    denials: NDArray[np.float32]  # the probability that the text denies or lifts the event


class Runtime(Protocol):
    name: str

    def run(self, sequences: Sequence[list[int]]) -> list[Output]:
        """One output a token sequence, in order, whatever its neighbours are."""


def open_runtime(bundle: Bundle, device: Device, threads: int | None) -> Runtime:
    if device != "cpu" and _has_cuda():
        import torch

        from harte_core.model.int8 import restore
        from harte_core.model.precision import has_bf16
        from harte_core.runtime.batched import TorchRuntime

        return TorchRuntime(restore(bundle), "cuda", bf16=has_bf16(torch.device("cuda")))
    if device == "cuda":
        raise HarteError("the device is set to cuda, but torch finds no GPU")
    from harte_core.runtime.cpu import CpuRuntime

    return CpuRuntime(bundle, threads)


def _has_cuda() -> bool:
    # Importing torch takes seconds, which a machine without the driver need not spend.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
