"""The int8 form in which weights are both stored and served."""

import copy

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.bundle import Bundle
from harte_core.model.harte import Harte

# Without VNNI a processor adds pairs of uint8 x int8 products in 16 bits. Weights of 7 bits cannot
# overflow that, so one model scores alike on every processor.
_LINEAR_LIMIT = 63
_EMBEDDING_LIMIT = 127


def _whole_numbers(matrix: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """A matrix as int8, and one scale a row."""
    scale = matrix.detach().abs().amax(1).clamp(min=1e-12) / limit
    return (matrix.detach() / scale[:, None]).round().to(torch.int8), scale


class Int8Embedding(nn.Module):
    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        rows, scale = _whole_numbers(embedding.weight, _EMBEDDING_LIMIT)
        self.rows, self.scale = nn.Buffer(rows), nn.Buffer(scale)

    def forward(self, ids: Tensor) -> Tensor:
        scales = functional.embedding(ids, self.scale[:, None])
        return functional.embedding(ids, self.rows).float() * scales


class Int8Linear(nn.Module):
    """For export only: ONNX Runtime computes it, and torch does not."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        rows, scale = _whole_numbers(linear.weight, _LINEAR_LIMIT)
        self.columns, self.scale = nn.Buffer(rows.T.contiguous()), nn.Buffer(scale)
        self.bias = linear.bias

    def forward(self, states: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (states, self.columns, self.scale, None, self.bias),
            dtype=states.dtype,
            shape=(*states.shape[:-1], len(self.scale)),
            version=1,
        )


def quantised(model: Harte) -> Harte:
    """A copy of `model` with int8 embeddings and linear layers."""
    result = copy.deepcopy(model).eval()
    for name, module in model.named_modules():
        if isinstance(module, nn.Linear):
            result.set_submodule(name, Int8Linear(module))
        elif isinstance(module, nn.Embedding):
            result.set_submodule(name, Int8Embedding(module))
    return result


def restore(bundle: Bundle) -> Harte:
    """A bundle's network in floating point, to serve on a GPU or to train further."""
    state = safetensors.torch.load(bundle.weights)
    for owner in [name.removesuffix(".scale") for name in state if name.endswith(".scale")]:
        linear = f"{owner}.columns" in state
        rows = state.pop(f"{owner}.columns").T if linear else state.pop(f"{owner}.rows")
        state[f"{owner}.weight"] = rows * state.pop(f"{owner}.scale")[:, None]
    model = Harte(bundle.shape, bundle.taxonomy)
    model.load_state_dict(state)
    return model.eval()
