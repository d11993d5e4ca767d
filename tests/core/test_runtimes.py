"""The torch runtime that serves on a GPU, and the memory of reprints."""

import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from harte_core import STARTER, Bundle, Classifier, HarteError
from harte_core.model.int8 import restore
from harte_core.model.precision import halved
from harte_core.runtime import remembering
from harte_core.runtime.batched import TorchRuntime
from tests.core.test_starter import TEXTS, table
from tests.support.networks import SHAPE, random_network

RNG = random.Random(0)
SEQUENCES = [RNG.choices(range(50), k=RNG.randint(3, SHAPE.positions)) for _ in range(60)]
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
CUDA = pytest.param("cuda", marks=[pytest.mark.gpu, NO_GPU])


def probabilities(outputs):
    return np.array([output.probabilities for output in outputs])


def one_by_one():
    model = random_network()
    return np.array([model(torch.tensor([ids]))[0][0] for ids in SEQUENCES])


@pytest.mark.parametrize("device", ["cpu", CUDA])
@pytest.mark.parametrize(("bf16", "gap"), [(False, 1e-3), (True, 0.05)])
def test_buckets_give_each_text_its_own_result(device, bf16, gap):
    runtime = TorchRuntime(random_network(), device, bf16=bf16)
    assert probabilities(runtime.run(SEQUENCES)) == pytest.approx(one_by_one(), abs=gap)
    # Now a graph's spare rows hold the first run's texts.
    assert probabilities(runtime.run(SEQUENCES[5:8])) == pytest.approx(one_by_one()[5:8], abs=gap)
    assert runtime.run([]) == []


@pytest.mark.parametrize("pooling", ["tokens", "first"])
def test_no_step_reads_a_value_on_the_host_which_a_graph_could_not_capture(pooling):
    model = halved(random_network(pooling=pooling)).to("meta")
    ids = torch.zeros(4, 16, dtype=torch.int64, device="meta")
    dtypes = [tensor.dtype for tensor in model(ids, ids >= 0)]
    assert dtypes == [torch.float32, torch.int64, torch.float32]


def with_memory_for(tokens):
    model, sizes = random_network(), []

    def allocate(_, inputs):
        sizes.append(inputs[0].numel())
        if sizes[-1] > tokens:
            raise torch.OutOfMemoryError

    model.register_forward_pre_hook(allocate)
    return TorchRuntime(model, "cpu"), sizes


def test_batches_are_split_when_memory_runs_out_and_stay_so():
    runtime, sizes = with_memory_for(100)
    assert probabilities(runtime.run(SEQUENCES)) == pytest.approx(one_by_one(), abs=1e-3)
    assert max(sizes) > 100
    sizes.clear()
    runtime.run(SEQUENCES)
    assert max(sizes) <= 100


def test_with_no_memory_for_one_text_the_error_says_so():
    with pytest.raises(HarteError, match="no memory left"):
        with_memory_for(0)[0].run(SEQUENCES)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_torch_agrees_with_the_int8_runtime(starter, device):
    bundle = Bundle.load(STARTER)
    floating = Classifier(bundle, TorchRuntime(restore(bundle), device, bf16=device == "cuda"))
    gaps = np.abs(
        table(floating.classify(TEXTS[:30], "full")) - table(starter.classify(TEXTS[:30], "full"))
    )
    assert gaps.max(1).mean() < 0.02
    assert gaps.max() < 0.15


def test_the_device_is_cuda_exactly_where_there_is_one():
    if torch.cuda.is_available():
        assert Classifier.load().runtime.name.startswith("cuda-")
    else:
        assert Classifier.load().runtime.name == "cpu-int8"
        with pytest.raises(HarteError, match="no GPU"):
            Classifier.load(device="cuda")


class Echo:
    name = "echo"

    def __init__(self):
        self.read = []

    def run(self, sequences):
        self.read += sequences
        return [tuple(ids) for ids in sequences]


IDS = st.lists(st.sampled_from([0, 1, 11, 0xD800, 250_000]), max_size=2)


@given(st.lists(st.lists(IDS, max_size=8), max_size=5))
def test_a_reprint_gets_its_own_result_and_is_read_once(batches):
    runtime = remembering.Remembering(echo := Echo())
    for batch in batches:
        assert runtime.run(batch) == list(map(tuple, batch))
    assert len(echo.read) == len({tuple(ids) for batch in batches for ids in batch})


def test_a_batch_larger_than_the_memory_is_answered_and_mostly_forgotten(monkeypatch):
    monkeypatch.setattr(remembering, "_PASSAGES", 2)
    runtime, batch = remembering.Remembering(echo := Echo()), [[n] for n in range(5)]
    assert runtime.run(batch) == runtime.run(batch) == list(map(tuple, batch))
    assert len(echo.read) == 5 + 3
