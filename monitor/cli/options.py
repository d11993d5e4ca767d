"""Options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

from monitor.config import Settings, load_settings
from monitor.logs import configure_logs

ConfigOption = Annotated[
    Path | None, typer.Option("--config", help="The settings file; by default ./config.yaml.")
]
DataDirOption = Annotated[
    Path | None, typer.Option("--data-dir", help="Holds the SQLite file; by default ~/.harte.")
]
NewsFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="JSON Lines, JSON, CSV, TSV or text, gzipped or not; - for stdin."
    ),
]


def choose(config: Path | None, data_dir: Path | None) -> None:
    """The two options stand for their variables, so they work before or after the command."""
    for variable, path in {"HARTE_CONFIG": config, "HARTE_DATA_DIR": data_dir}.items():
        if path:
            os.environ[variable] = str(path)


def start(config: Path | None, data_dir: Path | None = None) -> Settings:
    """Validate the settings, and begin logging."""
    choose(config, data_dir)
    path = os.environ.get("HARTE_CONFIG")
    settings = load_settings(Path(path) if path else None)
    configure_logs(settings.log)
    return settings
