"""Exports the torch networks for ONNX Runtime."""

import json
import logging
import warnings
from collections.abc import Sequence

import onnx
import safetensors.torch
import torch
from torch import Tensor, nn

from harte_core.bundle import WEIGHTS_FILE
from harte_core.model.harte import Harte
from harte_core.model.int8 import dampings, quantised
from harte_core.model.screen import ScreenNetwork
from harte_core.runtime import Output
from harte_core.screen import Glance


def export(model: Harte, sample: Tensor) -> tuple[bytes, bytes]:
    """The int8 weights as safetensors, and an ONNX graph for one unpadded text that shares them.

    `sample` is real text as [B, T] ids with no padding.
    """
    int8 = quantised(model, dampings(model, sample))
    weights = safetensors.torch.save({name: t.clone() for name, t in int8.state_dict().items()})
    proto = _traced(int8, {}, Output._fields)
    _point_into(weights, proto.graph)
    return weights, proto.SerializeToString()


def export_screen(screen: ScreenNetwork) -> bytes:
    """An ONNX graph for one unpadded text, with its int8 weights inside."""
    margins = torch.zeros(1, screen.by_margin.shape[1])
    proto = _traced(quantised(screen, {}), {"margins": margins}, Glance._fields)
    return bytes(proto.SerializeToString())


def _traced(model: nn.Module, others: dict[str, Tensor], outputs: Sequence[str]) -> onnx.ModelProto:
    """Its inputs are `ids`, of any length, and the `others`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            model,
            (torch.zeros(1, 24, dtype=torch.int64), *others.values()),
            input_names=["ids", *others],
            output_names=outputs,
            dynamic_shapes=({1: torch.export.Dim.DYNAMIC}, *(None for _ in others)),
            opset_version=23,  # the first with attention as one operator
            verbose=False,
        )
    assert program is not None
    proto: onnx.ModelProto = program.model_proto
    graph = proto.graph
    # The exporter's notes hold stack traces, and with them the trainer's paths.
    for part in (graph, *graph.node, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    return proto


def _point_into(weights: bytes, graph: onnx.GraphProto) -> None:
    """Replace the graph's copy of each matrix by its place in the safetensors file."""
    data_start = 8 + int.from_bytes(weights[:8], "little")
    header = json.loads(weights[8:data_start])
    for tensor in graph.initializer:
        if tensor.name in header and len(tensor.dims) == 2:
            start, end = header[tensor.name]["data_offsets"]
            onnx.external_data_helper.set_external_data(
                tensor, WEIGHTS_FILE, offset=data_start + start, length=end - start
            )
            tensor.ClearField("raw_data")
