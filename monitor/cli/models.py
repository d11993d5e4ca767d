"""`classify`, `evaluate` and `train`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import harte_core
from harte_core import STARTER, Classifier, HarteError, Mode
from monitor.cli.options import ConfigOption, NewsFile, start
from monitor.cli.output import print_json
from monitor.config import BatchSettings, Settings
from monitor.ingest.files import read_messages
from monitor.ingest.labelled import read_examples, read_taxonomy
from monitor.pipeline.batching import Batch, Batcher

app = typer.Typer()

ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A model folder; by default model.path.")
]
ModeOption = Annotated[
    Mode | None, typer.Option(help="fast lets quiet text skip the network; by default model.mode.")
]


def _load(settings: Settings, folder: Path | None) -> Classifier:
    model = settings.model
    return Classifier.load(folder or model.path, model.device, model.threads)


def _batches(file: Path) -> Iterator[Batch]:
    batcher = Batcher(BatchSettings(max_tokens=32_768))
    for message in read_messages(file):
        batcher.add(message)
        if batcher.full() and (batch := batcher.take()):
            yield batch
    while batch := batcher.take(early=True):
        yield batch


@app.command()
def classify(
    file: NewsFile, model: ModelOption = None, mode: ModeOption = None, config: ConfigOption = None
) -> None:
    """Print one JSON line an item, in input order. An unreadable item's line has `error`."""
    settings = start(config)
    classifier = _load(settings, model)
    for batch in _batches(file):
        lines: dict[int, dict[str, Any]] = {}
        for message, reason in batch.unreadable:
            print(f"{message.origin}: {reason}", file=sys.stderr)
            lines[message.offset] = {"id": None, "line": message.offset, "error": reason}
        texts = [article.text for _, article in batch.articles]
        predictions = classifier.classify(texts, mode or settings.model.mode)
        for (message, article), prediction in zip(batch.articles, predictions, strict=True):
            lines[message.offset] = {
                "id": article.feed_id,
                "line": message.offset,
                "labels": prediction.labels,
                "primary": prediction.primary,
                "route": prediction.route,
                "uncertainty": round(prediction.uncertainty, 4),
                "evidence": prediction.evidence,
                "scores": {key: round(score, 4) for key, score in prediction.scores.items()},
                "model_version": classifier.version,
            }
        for number in sorted(lines):
            print_json(lines[number])


@app.command()
def evaluate(
    file: NewsFile,
    model: ModelOption = None,
    mode: ModeOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    config: ConfigOption = None,
) -> None:
    """Measure a model on news that has a `labels` field."""
    settings = start(config)
    examples = read_examples(file)
    measures = harte_core.evaluate(_load(settings, model), examples, mode or settings.model.mode)
    if as_json:
        print_json(measures)
        return

    def cell(value: object) -> str:
        return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    labels = measures.pop("labels")
    for name, value in measures.items():
        print(f"{name:<24}{cell(value)}")
    columns = ("rows", "precision", "recall", "f1")
    print(f"\n{'label':<24}" + "".join(f"{column:>10}" for column in columns))
    for key, row in labels.items():
        print(f"{key:<24}" + "".join(f"{cell(row[column]):>10}" for column in columns))


@app.command()
def train(
    files: Annotated[list[Path], typer.Argument(help="News with a `labels` field.")],
    out: Annotated[Path, typer.Option(help="The new model's folder, which also names it.")],
    taxonomy: Annotated[
        Path | None, typer.Option(help="A table of labels; by default the starting model's.")
    ] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", help="Train this model folder further, or `starter`.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(help="Or start from this BERT; by default bert-base-chinese.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="By default 6.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    note: Annotated[str, typer.Option(help="The data's source and terms, for the card.")] = "",
    config: ConfigOption = None,
) -> None:
    """Train a model. Run again after a kill, the same command goes on from its checkpoint."""
    start(config)
    if start_from and base:
        raise HarteError("give --from or --base, not both")
    parent = STARTER if start_from == "starter" else Path(start_from) if start_from else None
    labels = read_taxonomy(taxonomy) if taxonomy else harte_core.model_taxonomy(parent or STARTER)
    examples = [example for file in files for example in read_examples(file)]
    from harte_core import training

    recipe = training.Recipe(seed=seed)
    recipe = replace(recipe, base=base or recipe.base, epochs=epochs or recipe.epochs)
    print(training.train(examples, labels, out, recipe, start=parent, note=note))
