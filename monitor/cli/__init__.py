"""The `harte` command. Each command imports what it needs when it runs, so that all start fast."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from harte_core import HarteError
from monitor.cli import daemon, models, records, training
from monitor.cli.options import ConfigOption, DataDirOption, choose

app = typer.Typer(
    help="Finds risk events in Chinese financial news.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (daemon.app, records.app, models.app, training.app):
    app.add_typer(commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("harte-monitor"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    choose(config, data_dir)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    try:
        app()
    except HarteError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
