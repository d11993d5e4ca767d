"""`status`, `events`, `review list` and `dead-letters list`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from harte_core import STARTER, HarteError, Severity, model_version
from monitor.cli.options import ConfigOption, DataDirOption, start
from monitor.cli.output import print_csv, print_json
from monitor.config import Settings
from monitor.ingest.times import parse_time
from monitor.outages import first_line

if TYPE_CHECKING:
    from sqlalchemy import Engine

app = typer.Typer()
review = typer.Typer(help="Items that the model is unsure of.", no_args_is_help=True)
dead_letters = typer.Typer(help="Messages that could not be read.", no_args_is_help=True)
app.add_typer(review, name="review")
app.add_typer(dead_letters, name="dead-letters")

Limit = Annotated[int | None, typer.Option(min=1, help="At most this many rows.")]


@contextmanager
def _record(settings: Settings) -> Iterator["Engine"]:
    """Unlike a worker, a person at a prompt is told at once that the database is down."""
    from sqlalchemy.exc import DBAPIError

    from monitor.store.database import migrate, open_engine

    engine = open_engine(settings)
    try:
        migrate(engine)
        yield engine
    except DBAPIError as error:
        raise HarteError(f"cannot use the database: {first_line(error.orig)}") from None
    finally:
        engine.dispose()


def _is_label(name: str, settings: Settings) -> bool:
    from harte_core import model_taxonomy

    taxonomy = model_taxonomy(settings.model.path or STARTER)
    return name in taxonomy.keys or any(taxonomy.labels[i].name == name for i in taxonomy.targets)


def _time(text: str) -> datetime:
    try:
        return parse_time(text)
    except ValueError:
        raise typer.BadParameter("write it as 2026-08-19 or '2026-08-19 09:05'") from None


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Print counts and health."""
    from monitor.store.queries import read_status

    settings = start(config, data_dir)
    with _record(settings) as engine:
        facts = read_status(engine) | {
            "model_version": model_version(settings.model.path or STARTER),
            "database": engine.url.set(query={}).render_as_string(hide_password=True),
        }
    if as_json:
        print_json(facts)
    else:
        for name, value in facts.items():
            print(f"{name:<16} {'-' if value is None else value}")


@app.command()
def events(
    form: Annotated[Literal["jsonl", "csv"], typer.Option("--format")] = "jsonl",
    label: Annotated[
        list[str] | None, typer.Option(help="A label, its name or its category. Repeatable.")
    ] = None,
    severity: Annotated[Severity, typer.Option(help="This or graver.")] = "low",
    since: Annotated[
        datetime | None, typer.Option(parser=_time, metavar="TIME", help="From this Beijing time.")
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(parser=_time, metavar="TIME", help="Before this time.")
    ] = None,
    search: Annotated[str | None, typer.Option(help="Words in the article, as written.")] = None,
    limit: Limit = None,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Search and export events, newest first."""
    from monitor.store.queries import EVENT_FIELDS, EventFilter, find_events

    wanted = EventFilter(tuple(label or ()), severity, since, until, search, limit)
    settings = start(config, data_dir)
    with _record(settings) as engine:
        for name in wanted.labels:
            # No rows for a misspelt label would read as good news.
            stored = list(find_events(engine, EventFilter((name,), limit=1)))
            if not stored and not _is_label(name, settings):
                raise HarteError(f"neither the model nor any stored event has the label {name!r}")
        rows = find_events(engine, wanted)
        if form == "csv":
            print_csv(EVENT_FIELDS, rows)
        else:
            for row in rows:
                print_json(row)


@review.command("list")
def list_reviews(
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="At most this many rows.")] = 50,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Print the most urgent items, a JSON line each."""
    from redis import RedisError

    from monitor.review.items import describe_items
    from monitor.review.queue import open_queue

    settings = start(config, data_dir)
    with _record(settings) as engine:
        try:
            keys = open_queue(engine, settings.redis).first(limit)
        except RedisError as error:
            raise HarteError(f"cannot use Redis: {first_line(error)}") from None
        for item in describe_items(engine, keys):
            print_json(item)


@dead_letters.command("list")
def list_dead_letters(
    limit: Limit = None, config: ConfigOption = None, data_dir: DataDirOption = None
) -> None:
    """Print each with its reason and its bytes, newest first, a JSON line each."""
    from monitor.store.queries import find_dead_letters

    with _record(start(config, data_dir)) as engine:
        for letter in find_dead_letters(engine, limit):
            print_json(letter)
