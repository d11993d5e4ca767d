"""The int8 form in which weights are both stored and served."""

import copy
from contextlib import ExitStack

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
    """For export only: ONNX Runtime computes it, and torch does not.

    Each input is first multiplied by its `damping`, if any, and its weights are divided by that.
    """

    def __init__(self, linear: nn.Linear, damping: Tensor | None) -> None:
        super().__init__()
        weight = linear.weight if damping is None else linear.weight / damping
        rows, scale = _whole_numbers(weight, _LINEAR_LIMIT)
        self.damping = None if damping is None else nn.Buffer(damping)
        self.columns, self.scale = nn.Buffer(rows.T.contiguous()), nn.Buffer(scale)
        self.bias = linear.bias

    def forward(self, states: Tensor) -> Tensor:
        states = states if self.damping is None else states * self.damping
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (states, self.columns, self.scale, None, self.bias),
            dtype=states.dtype,
            shape=(*states.shape[:-1], len(self.scale)),
            version=1,
        )


@torch.no_grad()
def dampings(model: Harte, ids: Tensor) -> dict[nn.Module, Tensor]:
    """For the linear layers that read a BERT's normed states, going by the unpadded texts `ids`.

    A few of those states' features are twenty times the rest, and would leave the rest few of the
    256 levels. So half of that spread is moved into the weights, as in SmoothQuant.
    """
    found: dict[nn.Module, Tensor] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peaks = inputs[0].abs().amax((0, 1)).clamp(min=1e-6)
        found[linear] = (peaks / peaks.median()).clamp(min=1).rsqrt()

    with ExitStack() as hooks:
        for stack in model.eval().berts:
            for linear in (part for layer in stack.layers for part in (layer.qkv, layer.expand)):
                hooks.enter_context(linear.register_forward_pre_hook(note))
            stack(ids, None)
    return found


def quantised(model: nn.Module, damped: dict[nn.Module, Tensor]) -> nn.Module:
    """A copy of `model` with int8 embeddings and linear layers."""
    result = copy.deepcopy(model).eval()
    for name, module in model.named_modules():
        if isinstance(module, nn.Linear):
            result.set_submodule(name, Int8Linear(module, damped.get(module)))
        elif isinstance(module, nn.Embedding):
            result.set_submodule(name, Int8Embedding(module))
    return result


def restore(bundle: Bundle) -> Harte:
    """A bundle's network in floating point, to serve on a GPU or to train further."""
    state = safetensors.torch.load(bundle.weights)
    for owner in [name.removesuffix(".scale") for name in state if name.endswith(".scale")]:
        linear = f"{owner}.columns" in state
        rows = state.pop(f"{owner}.columns").T if linear else state.pop(f"{owner}.rows")
        weight = rows * state.pop(f"{owner}.scale")[:, None]
        state[f"{owner}.weight"] = weight * state.pop(f"{owner}.damping", 1)
    model = Harte(bundle.shape, bundle.taxonomy)
    model.load_state_dict(state)
    return model.eval()
