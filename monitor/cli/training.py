"""`train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from harte_core import STARTER, HarteError
from monitor.cli.options import ConfigOption, start

app = typer.Typer()


@app.command()
def train(
    files: Annotated[list[Path], typer.Argument(help="News with a `labels` field.")],
    out: Annotated[Path, typer.Option(help="The new model's folder, which also names it.")],
    taxonomy: Annotated[
        Path | None,
        typer.Option(help="The labels; by default the starting model's, or else the files' own."),
    ] = None,
    profile: Annotated[
        Literal["starter", "paper", "fhmtc", "scratch"], typer.Option(help="The recipe.")
    ] = "starter",
    start_from: Annotated[
        str | None, typer.Option("--from", help="Adapt this model folder, or `starter`.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(help="Or start from this BERT; by default bert-base-chinese.")
    ] = None,
    unlabelled: Annotated[
        list[Path] | None,
        typer.Option(help="Your feed, oldest first: for the screen and contrastive learning."),
    ] = None,
    calibration: Annotated[
        Path | None, typer.Option(help="A labelled, even draw from your feed, to set the cuts on.")
    ] = None,
    evaluation: Annotated[
        Path | None, typer.Option("--eval", help="Labelled news to keep out of training.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="The student's.")] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Cut each stage short.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="By default 0.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="Any setting, as in losses.instance=0.1.")
    ] = None,
    work: Annotated[
        Path | None, typer.Option(help="Keep finished stages here, for later runs to reuse.")
    ] = None,
    note: Annotated[str, typer.Option(help="The data's source and terms, for the card.")] = "",
    config: ConfigOption = None,
) -> None:
    """Train a model. Run again after a kill, the same command goes on from its checkpoint."""
    from harte_core import Bundle
    from monitor.ingest.label_tree import implied_taxonomy, read_taxonomy
    from monitor.ingest.labelled import read_examples, read_texts

    start(config)
    if start_from and (base or profile != "starter"):
        raise HarteError("--from goes on from a model, so it takes no --base or --profile")
    origin = STARTER if start_from == "starter" else Path(start_from) if start_from else None
    parent = Bundle.load(origin) if origin else None
    examples = [example for file in files for example in read_examples(file)]
    labels = read_taxonomy(taxonomy) if taxonomy else implied_taxonomy(examples, parent)
    from harte_core import training

    corpus = training.Corpus(
        examples,
        [text for file in unlabelled or () for text in read_texts(file)],
        read_examples(calibration) if calibration else (),
        read_examples(evaluation) if evaluation else (),
        note,
    )
    recipe = training.PROFILES[profile]
    if origin and parent:
        recipe = training.with_objective_of(origin, recipe).adapting(parent, labels)
    named = {"base": base, "student.epochs": epochs, "max_steps": max_steps, "seed": seed}
    assignments = [f"{name}={value}" for name, value in named.items() if value is not None]
    recipe = training.overridden(recipe, assignments + (settings or []))
    if version := training.train(corpus, labels, out, recipe, parent=parent, work=work):
        print(version)
