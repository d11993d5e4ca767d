"""How well uncertainty finds errors: fixed masks above the encoders, against ten whole passes.

    python benchmarks/dropout.py LABELLED_FILE [FIELD=VALUE]

Both forms run in float32, with the starter model's calibration.
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import torch

from harte_core import STARTER, Bundle, Classifier, evaluate
from harte_core.model.batch import by_length, pad
from harte_core.model.int8 import restore
from harte_core.runtime import Output
from harte_core.runtime.batched import TorchRuntime
from monitor.ingest.labelled import read_examples


class WholePasses(TorchRuntime):
    """The paper's form: dropout is on in every layer, and each sample is a pass of its own."""

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(restore(bundle), "cpu")
        self.noisy = restore(bundle).train()

    @torch.inference_mode()
    def run(self, sequences: Sequence[list[int]]) -> list[Output]:
        outputs, model = super().run(sequences), self.noisy
        for rows in by_length(sequences, range(len(sequences)), 2048):
            ids, mask = pad([sequences[row] for row in rows], torch.device("cpu"))
            passes = range(model.shape.dropout_samples)
            samples = [model.decoder(model.encode(ids, mask).views, mask) for _ in passes]
            for row, scores in zip(rows, model.ensemble(torch.stack(samples, 2)), strict=True):
                outputs[row] = outputs[row]._replace(probabilities=scores.numpy())
        return outputs


def main(file: Path, only: str | None = None) -> None:
    torch.manual_seed(0)
    bundle, rows = Bundle.load(STARTER), read_examples(file, only)
    forms = {
        "fixed masks": TorchRuntime(restore(bundle), "cpu"),
        "whole passes": WholePasses(bundle),
    }
    for name, runtime in forms.items():
        started = time.perf_counter()
        measures = evaluate(Classifier(bundle, runtime), rows)
        print(
            f"{name:<14}AUROC {measures['uncertainty_auroc']:.3f}  "
            f"micro-F1 {measures['micro_f1']:.3f}  {time.perf_counter() - started:.0f} s"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
