"""BERT-base in each runtime, doing bare inference on tokenised text in order of length."""

import logging
import os
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from joblib import cpu_count
from onnxruntime.quantization import quantize_dynamic

from benchmarks.bert import Batch, Tokenised, bert_base
from benchmarks.speed.timing import seconds
from harte_core.model.precision import has_bf16

_INPUTS = ["input_ids", "attention_mask"]
_TRIAL_EVERY = 8

Infer = Callable[[Batch], object]


@dataclass(frozen=True)
class Peer:
    name: str
    infer: Infer
    batch: int
    streams: int  # batches side by side, which share the cores

    def rate(self, texts: Tokenised) -> float:
        """Items a second, after a first batch that is not timed."""
        batches = texts.batches(self.batch)
        with ThreadPoolExecutor(self.streams) as pool:
            list(pool.map(self.infer, batches[: self.streams]))
            return len(texts.ids) / seconds(lambda: list(pool.map(self.infer, batches)))


def tuned_peers(texts: list[str]) -> Iterator[Peer]:
    """Each runtime with the batch size and streams that are fastest on a part of `texts`."""
    trial, cores = Tokenised(texts[::_TRIAL_EVERY]), cpu_count()
    with tempfile.TemporaryDirectory() as folder:
        for name, runtime in _runtimes(Path(folder), trial):
            whole, shared = runtime(1), runtime(cores)
            peers = [Peer(name, whole, size, 1) for size in (1, 4, 8)]
            peers += [Peer(name, shared, size, cores) for size in (1, 4)]
            yield max(peers, key=lambda peer: max(peer.rate(trial), peer.rate(trial)))


def _runtimes(folder: Path, trial: Tokenised) -> Iterator[tuple[str, Callable[[int], Infer]]]:
    # Both libraries would report their use to their makers.
    os.environ |= {"OPENVINO_TELEMETRY_OPTOUT": "1", "NNCF_CI": "1"}
    model, example = bert_base(), trial.batches(2)[0]
    with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
        import nncf
        import openvino

        logging.disable(logging.WARNING)
        torch.onnx.export(
            model,
            tuple(torch.tensor(example[name]) for name in _INPUTS),
            folder / "bert.onnx",
            input_names=_INPUTS,
            dynamic_axes={name: {0: "items", 1: "tokens"} for name in _INPUTS},
            dynamo=False,  # the form that both runtimes' fusions recognise
        )
        quantize_dynamic(folder / "bert.onnx", folder / "int8.onnx", reduce_range=True)
        core = openvino.Core()
        floating = core.read_model(folder / "bert.onnx")
        static = nncf.quantize(
            floating, nncf.Dataset(trial.batches(1)[::5]), model_type=nncf.ModelType.TRANSFORMER
        )
        logging.disable(logging.NOTSET)
    halved = has_bf16(torch.device("cpu"))
    precision = "bf16" if halved else "fp32"
    model.to(torch.bfloat16 if halved else torch.float32)
    yield f"PyTorch {precision}", lambda streams: _pytorch(model, streams)
    yield f"OpenVINO {precision}", lambda streams: _openvino(core, floating, streams)
    yield "OpenVINO int8", lambda streams: _openvino(core, static, streams)
    yield "ONNX Runtime int8", lambda streams: _onnx_runtime(folder / "int8.onnx", streams)


def _pytorch(model: Any, streams: int) -> Infer:
    @torch.inference_mode()
    def infer(batch: Batch) -> object:
        torch.set_num_threads(cpu_count() // streams)
        return model(**{name: torch.from_numpy(table) for name, table in batch.items()})

    return infer


def _openvino(core: Any, model: Any, streams: int) -> Infer:
    # Pinning would be inherited by the processes that are timed next.
    options = {"NUM_STREAMS": streams, "ENABLE_CPU_PINNING": False}
    compiled, own = core.compile_model(model, "CPU", options), threading.local()

    def infer(batch: Batch) -> object:
        if not hasattr(own, "request"):
            own.request = compiled.create_infer_request()
        return own.request.infer(batch)

    return infer


def _onnx_runtime(graph: Path, streams: int) -> Infer:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cpu_count() // streams
    # The peer gets the same cure for this slow kernel as the product.
    session = onnxruntime.InferenceSession(
        graph, options, disabled_optimizers=["SkipLayerNormFusion"]
    )
    return lambda batch: session.run(None, batch)
