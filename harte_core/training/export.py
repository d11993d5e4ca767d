"""Exports the torch network for ONNX Runtime."""

import json
import logging
import warnings

import onnx
import safetensors.torch
import torch

from harte_core.bundle import WEIGHTS_FILE
from harte_core.model.harte import Harte
from harte_core.model.int8 import quantised
from harte_core.runtime import Output


def export(model: Harte) -> tuple[bytes, bytes]:
    """The int8 weights as safetensors, and an ONNX graph for one unpadded text that shares them."""
    int8 = quantised(model)
    weights = safetensors.torch.save({name: t.clone() for name, t in int8.state_dict().items()})
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            int8,
            (torch.zeros(1, 16, dtype=torch.int64),),
            input_names=["ids"],
            output_names=Output._fields,
            dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    _point_into(weights, graph)
    # The exporter's notes hold stack traces, and with them the trainer's paths.
    for part in (graph, *graph.node, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    return weights, proto.SerializeToString()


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
