"""How many int8 multiply-adds this machine can do in a second, and how many a token takes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import safetensors.numpy
from joblib import cpu_count

from benchmarks.speed.timing import seconds
from harte_core import Bundle
from harte_core.sessions import open_session

BERT_BASE_PRODUCTS = 12 * (4 * 768 * 768 + 2 * 768 * 3072)

_SHAPES = ((192, 768, 768), (384, 768, 768), (1536, 768, 3072))
_PRODUCTS_TIMED = 10**11


def products_a_token(bundle: Bundle) -> int:
    """In the linear layers. Attention and the BiLSTM are in float32, and are not counted."""
    weights = safetensors.numpy.load(bundle.weights)
    return sum(matrix.size for name, matrix in weights.items() if name.endswith(".columns"))


def peak() -> float:
    """The best rate of a bare product with packed weights, on every core at once."""
    return max(_rate(*shape) for shape in _SHAPES for _ in range(3))


def _rate(rows: int, inner: int, columns: int) -> float:
    rng, cores = np.random.default_rng(0), int(cpu_count())
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]>'
        "product (uint8[M, K] a) => (int32[M, N] c) { c = MatMulInteger(a, b) }"
    )
    weights = rng.integers(-63, 64, (inner, columns), np.int8)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "b"))
    session = open_session(model.SerializeToString())
    inputs = {"a": rng.integers(0, 256, (rows, inner), np.uint8)}
    each = rows * inner * columns
    runs = _PRODUCTS_TIMED // each

    def multiply(_: int) -> None:
        for _ in range(runs):
            session.run(None, inputs)

    with ThreadPoolExecutor(cores) as pool:
        return cores * runs * each / seconds(lambda: list(pool.map(multiply, range(cores))))
