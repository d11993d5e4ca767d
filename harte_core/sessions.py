"""ONNX Runtime, set up for texts that each run alone on one core."""

from typing import Any

import onnxruntime


def open_session(graph: bytes, files: dict[str, bytes] | None = None) -> Any:
    """`files` are those that the graph's tensors point into, by name."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of text
    for name, content in (files or {}).items():
        options.add_external_initializers_from_files_in_memory([name], [content], [len(content)])
    return onnxruntime.InferenceSession(
        graph,
        options,
        ["CPUExecutionProvider"],
        # The fused kernel takes eight times as long as its two parts.
        disabled_optimizers=["SkipLayerNormFusion"],
    )
