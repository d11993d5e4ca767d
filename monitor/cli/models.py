"""`classify` and `evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harte_core import HarteError, Mode
from monitor.cli.options import ConfigOption, DataDirOption, NewsFile, start
from monitor.cli.output import print_json
from monitor.config import Settings

if TYPE_CHECKING:
    from harte_core import Classifier

app = typer.Typer()

ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A model folder; by default model.path.")
]
ModeOption = Annotated[
    Mode | None, typer.Option(help="fast lets quiet text skip the network; by default model.mode.")
]


def _load(settings: Settings, folder: Path | None) -> "Classifier":
    from harte_core import Classifier

    model = settings.model
    return Classifier.load(folder or model.path, model.device, model.threads)


@app.command()
def classify(
    file: NewsFile, model: ModelOption = None, mode: ModeOption = None, config: ConfigOption = None
) -> None:
    """Print one JSON line an item, in input order. An unreadable item's line has `error`."""
    from monitor.answers import answers
    from monitor.ingest.files import read_messages

    settings = start(config)
    classifier = _load(settings, model)
    for message, answer in answers(classifier, read_messages(file), mode or settings.model.mode):
        if "error" in answer:
            print(f"{message.origin}: {answer['error']}", file=sys.stderr)
        print_json(answer)


@app.command()
def evaluate(
    file: NewsFile,
    model: ModelOption = None,
    mode: ModeOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    only: Annotated[
        str | None, typer.Option(help="Only the rows with this value, as in sample=stream.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="The HTML report; by default in the data folder.")
    ] = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Measure a model on news that has a `labels` field, and write a report."""
    from harte_core import Evaluation, html_report
    from monitor.ingest.labelled import read_examples

    settings = start(config, data_dir)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise HarteError(f"the report is a web page: end {report} with .html")
    examples = read_examples(file, only)
    evaluation = Evaluation(_load(settings, model), examples, mode or settings.model.mode)
    measures = evaluation.measures()
    if as_json:
        print_json(measures)
    else:
        _print_measures(measures)
    report = report or settings.data_dir / "reports" / f"{file.stem}-{evaluation.version}.html"
    report.parent.mkdir(parents=True, exist_ok=True)
    report.write_text(html_report(evaluation), encoding="utf-8")
    print(f"report: {report}", file=sys.stderr)


def _print_measures(measures: dict[str, Any]) -> None:
    from rich.cells import cell_len, set_cell_size

    from harte_core import shown

    labels = measures.pop("labels")
    width = max(map(cell_len, [*measures, *labels])) + 2
    for name, value in measures.items():
        print(set_cell_size(name, width) + shown(value))
    columns = ("rows", "precision", "recall", "f1")
    print("\n" + set_cell_size("label", width) + "".join(f"{name:>10}" for name in columns))
    for key, row in labels.items():
        print(set_cell_size(key, width) + "".join(f"{shown(row[name]):>10}" for name in columns))
