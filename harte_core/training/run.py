"""From labelled texts to a model folder."""

import random
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import structlog
import torch
from tokenizers import Tokenizer

from harte_core.bundle import Bundle, to_json
from harte_core.classifier import Classifier
from harte_core.errors import HarteError
from harte_core.evaluation import evaluate
from harte_core.examples import Example, resolved
from harte_core.gate import Gate
from harte_core.model.harte import Harte
from harte_core.runtime import open_runtime
from harte_core.runtime.remembering import Remembering
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy
from harte_core.text import normal_text
from harte_core.thresholds import Thresholds
from harte_core.training import adaptation, audit, loop
from harte_core.training.bert import from_pretrained, from_scratch
from harte_core.training.calibration import calibrate
from harte_core.training.card import model_card
from harte_core.training.data import Row, in_windows, plain_rows, training_set
from harte_core.training.export import export
from harte_core.training.gate import fit_gate
from harte_core.training.recipe import Recipe
from harte_core.training.screen import screen_for
from harte_core.training.stages import Stages
from harte_core.training.starting import fitted_to

_FEWEST_ROWS = 10
_EXPORT_ROWS = 32

log = structlog.get_logger()


@dataclass(frozen=True)
class Corpus:
    labelled: Sequence[Example]
    unlabelled: Sequence[str] = ()  # oldest first; for pre-training, the instance loss, the screen
    # An even draw from the feed, to calibrate on in place of a share of `labelled`.
    calibration: Sequence[Example] = ()
    evaluation: Sequence[Example] = ()  # only kept out of training
    note: str = ""  # the source and terms, for the card


def train(
    corpus: Corpus,
    taxonomy: Taxonomy,
    folder: Path,
    recipe: Recipe,
    *,
    parent: Bundle | None = None,
    work: Path | None = None,
) -> str | None:
    """Train a model into the new `folder`, from `parent` or else from `recipe.base`.

    Returns its version; of several processes, only the first does. Called again after a kill, it
    goes on from its checkpoints. Those are removed at the end, unless they are in a given `work`.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise HarteError(f"{folder} already exists: a model is never overwritten")
    folder = folder.resolve()
    scratch = work or folder.with_name(f"{folder.name}.training")
    if scratch.resolve().is_relative_to(folder):
        raise HarteError(f"the work folder {scratch} cannot be inside the model's")
    if parent and (
        recipe.shape != parent.shape or recipe.pretraining.epochs or recipe.teacher.epochs
    ):
        raise HarteError(
            "a model that is adapted keeps its shape, and has no pre-training or teacher"
        )
    rows, held, taxonomy = split(corpus, taxonomy, recipe)
    audit.report_classes(rows, taxonomy)
    if parent:
        taxonomy = adaptation.adapted_taxonomy(parent, taxonomy, rows)
    model, stages, gate = _network(rows, corpus.unlabelled, taxonomy, recipe, parent, scratch)

    log.info("exporting and calibrating", rows=len(held))
    files = export(model, stages.data.sample(model.shape.positions)[:_EXPORT_ROWS])
    bundle = Bundle(model.shape, taxonomy, stages.tokenizer, *files, gate, Thresholds())
    # Calibrate the very numbers that will be served.
    runtime = Remembering(open_runtime(bundle, "auto", None))
    feed = bool(corpus.calibration)
    kept = adaptation.kept_thresholds(parent, taxonomy, held) if parent else None

    def calibrated(bundle: Bundle) -> Bundle:
        cuts = kept or calibrate(bundle, runtime, held, recipe.calibration, feed=feed)
        return replace(bundle, thresholds=cuts)

    bundle, texts = calibrated(bundle), [row.text for row in rows]
    if screen := screen_for(bundle, runtime, texts, corpus.unlabelled, recipe, parent, scratch):
        # Fewer windows now reach the network, which leaves room in the review budget.
        bundle = calibrated(replace(bundle, screen=screen))
    if not loop.devices().is_main_process:
        return None

    staged = scratch / f"staged-{uuid.uuid4().hex}"
    bundle = replace(bundle, version=bundle.save(staged, folder.name))
    metrics = evaluate(Classifier(bundle, runtime), held)
    origin = parent.version if parent else recipe.base
    card = model_card(bundle, recipe, origin, len(rows), metrics, corpus.note)
    (staged / "metrics.json").write_bytes(to_json(metrics))
    (staged / "recipe.json").write_bytes(to_json(asdict(replace(recipe, shape=model.shape))))
    (staged / "README.md").write_text(card, encoding="utf-8")
    folder.parent.mkdir(parents=True, exist_ok=True)
    if folder.exists():
        folder.rmdir()
    shutil.move(staged, folder)
    if not work:
        shutil.rmtree(scratch)
    return bundle.version


def split(
    corpus: Corpus, taxonomy: Taxonomy, recipe: Recipe
) -> tuple[list[Example], list[Example], Taxonomy]:
    """The rows to train on, those to calibrate on, and the tree with every label that they use."""
    rows, held, evaluation = (
        resolved(part, taxonomy) if part or part is corpus.labelled else []
        for part in (corpus.labelled, corpus.calibration, corpus.evaluation)
    )
    rows = audit.without_shared(rows, evaluation, "evaluation file")
    held = audit.without_shared(held, evaluation, "evaluation file")
    random.Random(recipe.seed).shuffle(rows)
    if len(rows) < _FEWEST_ROWS:
        raise HarteError(f"training needs at least {_FEWEST_ROWS} rows")
    if not held:
        count = max(min(recipe.calibration.held_out, len(rows) // 5), 1)
        held, rows = rows[:count], rows[count:]
    rows = audit.without_shared(rows, held, "calibration rows")
    if len(rows) < _FEWEST_ROWS // 2 or not any(row.labels for row in rows):
        raise HarteError("training needs more distinct rows, some of them with a label")
    used = (key for row in rows + held for key in (*row.labels, *row.negated))
    return rows, held, taxonomy.allowing(used)


def _network(
    rows: list[Example],
    unlabelled: Sequence[str],
    taxonomy: Taxonomy,
    recipe: Recipe,
    parent: Bundle | None,
    work: Path,
) -> tuple[Harte, Stages, Gate]:
    normal = [normal_text(row.text) for row in rows]
    texts = [*(row.text for row in rows), *unlabelled]

    def prepare(tokenizer: Tokenizer, shape: Shape) -> tuple[Stages, Gate]:
        log.info("fitting the gate", rows=len(rows))
        labels = taxonomy.encode([row.labels for row in rows])
        if parent:
            gate, margins = adaptation.adapted_gate(parent, normal, labels, taxonomy)
        else:
            gate, margins = fit_gate(normal, labels, taxonomy)
        windows = [
            Row(window, row, plain)
            for row, plain in zip(rows, plain_rows(rows, taxonomy, margins), strict=True)
            for window in in_windows(row, taxonomy, gate, shape.window)
        ]
        data = training_set(windows, taxonomy, tokenizer, shape, recipe.buried_share, recipe.seed)
        if parent:
            data = replace(data, known=data.known & adaptation.taught(parent, taxonomy, rows))
        work.mkdir(parents=True, exist_ok=True)
        return Stages(recipe, taxonomy, data, texts, tokenizer, shape, work), gate

    if parent:
        stages, gate = prepare(parent.tokenizer, parent.shape)
        return stages.adapted(parent), stages, gate

    torch.manual_seed(recipe.seed)
    if recipe.base:
        bert = from_pretrained(recipe.base, recipe.shape)
    else:
        words = normal + [normal_text(text) for text in unlabelled]
        bert = from_scratch(recipe.shape, recipe.scratch_layers, words)
    other = recipe.teacher.base if recipe.teacher.epochs else ""
    wiser = from_pretrained(other, recipe.shape, bert.tokenizer) if other else bert
    shape = fitted_to(recipe.shape, bert.shape)
    stages, gate = prepare(bert.tokenizer, shape)
    stages.pretrain(recipe.base, bert)
    if other:
        stages.pretrain(other, wiser)
    teacher = stages.teacher(other or recipe.base, wiser) if recipe.teacher.epochs else None
    return stages.student(bert, teacher), stages, gate
