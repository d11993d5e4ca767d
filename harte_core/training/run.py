"""From labelled texts to a model folder."""

import hashlib
import json
import random
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import structlog
import torch
from tokenizers import Tokenizer

from harte_core.bundle import Bundle, model_version, to_json
from harte_core.classifier import Classifier
from harte_core.errors import HarteError
from harte_core.evaluation import evaluate
from harte_core.examples import Example, check_examples
from harte_core.model.harte import Harte
from harte_core.model.int8 import restore
from harte_core.runtime.cpu import CpuRuntime
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy
from harte_core.text import normal_text
from harte_core.thresholds import Thresholds
from harte_core.tokens import encode
from harte_core.training.calibration import fit_thresholds
from harte_core.training.card import model_card
from harte_core.training.export import export
from harte_core.training.gate import fit_gate
from harte_core.training.loop import TrainingSet, fit, start_risk_rows
from harte_core.training.pretrained import from_pretrained
from harte_core.training.recipe import Recipe

_FEWEST_ROWS = 10
_EVENTS_TO_RECALIBRATE = 300
# A row with no event is plainly quiet if the gate scores it under this quantile of the events.
_PLAINLY_QUIET = 0.02

log = structlog.get_logger()


def train(
    examples: Sequence[Example],
    taxonomy: Taxonomy,
    folder: Path,
    recipe: Recipe,
    *,
    start: Path | None = None,
    note: str = "",
) -> str:
    """Train a model into the new `folder`, and return its version.

    It starts from the model folder `start`, or else from `recipe.base`. Called again with the same
    arguments after a kill, it goes on from its last checkpoint.
    """
    check_examples(examples, taxonomy)
    if len(examples) < _FEWEST_ROWS or not any(example.labels for example in examples):
        raise HarteError(f"training needs at least {_FEWEST_ROWS} rows, some of them with a label")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise HarteError(f"{folder} already exists: a model is never overwritten")
    parent = Bundle.load(start) if start else None
    if parent and parent.taxonomy.labels != taxonomy.labels:
        raise HarteError(f"{start} has another taxonomy")
    if parent:
        recipe = recipe.for_a_trained_model()
    origin = model_version(start) if start else recipe.base
    digest = hashlib.sha256(repr((list(examples), taxonomy.labels, recipe, origin)).encode())
    folder = folder.resolve()
    work = folder.with_name(f"{folder.name}.training-{digest.hexdigest()[:8]}")
    checkpoint = work / "checkpoint.safetensors"

    rows = list(examples)
    random.Random(recipe.seed).shuffle(rows)
    held = min(recipe.held_out, len(rows) // 5)
    texts = [normal_text(row.text) for row in rows]
    labels = taxonomy.encode([row.labels for row in rows])
    negated = taxonomy.encode([row.negated for row in rows])
    log.info("fitting the early exit", rows=len(rows), held_out=held)
    gate, suspicion = fit_gate(texts, labels, taxonomy)
    quiet = suspicion < np.quantile(suspicion[labels.any(1)], _PLAINLY_QUIET)
    quiet &= ~(labels | negated).any(1)

    torch.manual_seed(recipe.seed)
    if parent:
        model, tokenizer = restore(parent), parent.tokenizer
    elif checkpoint.exists():
        model = Harte(Shape(**json.loads((work / "shape.json").read_bytes())), taxonomy).eval()
        tokenizer = Tokenizer.from_file(str(work / "tokenizer.json"))
    else:
        log.info("pruning the pretrained encoder", base=recipe.base)
        model, tokenizer = from_pretrained(recipe.base, recipe.shape, taxonomy, texts[held:])
    work.mkdir(parents=True, exist_ok=True)
    (work / "shape.json").write_bytes(to_json(asdict(model.shape)))
    tokenizer.save(str(work / "tokenizer.json"))

    sequences = [encode(tokenizer, [text], model.shape.positions).ids for text in texts]
    if cut := sum(len(sequence) == model.shape.positions for sequence in sequences):
        log.warning("training reads only the start of long texts", rows=cut)
    data = TrainingSet(sequences[held:], labels[held:], negated[held:], quiet[held:])
    if not parent and data.labels.any():
        start_risk_rows(model, taxonomy, data)
    fit(model, taxonomy, data, recipe, checkpoint)

    log.info("exporting and calibrating")
    bundle = Bundle(model.shape, taxonomy, tokenizer, *export(model), gate, Thresholds())
    runtime = CpuRuntime(bundle)  # calibrate the very numbers that will be served
    truth = labels[:held, taxonomy.leaves]
    if parent and truth.sum() < _EVENTS_TO_RECALIBRATE:
        thresholds = parent.thresholds
    else:
        raw = np.array([scores for scores, _ in runtime.run(sequences[:held])], dtype=np.float64)
        thresholds = fit_thresholds(raw[:, taxonomy.leaves], truth)
    bundle = replace(bundle, thresholds=thresholds)

    staged = work / "model"
    bundle = replace(bundle, version=bundle.save(staged, folder.name))
    metrics = evaluate(Classifier(bundle, runtime), rows[:held])
    card = model_card(bundle, recipe, origin, len(rows) - held, metrics, note)
    (staged / "metrics.json").write_bytes(to_json(metrics))
    (staged / "README.md").write_text(card, encoding="utf-8")
    staged.replace(folder)
    shutil.rmtree(work)
    return bundle.version
