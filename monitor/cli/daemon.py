"""`demo`, `run` and `publish`."""

import shlex
import signal
import sys
from pathlib import Path
from threading import Event
from typing import Annotated, Any

import typer

from harte_core import HarteError
from monitor.cli.options import ConfigOption, DataDirOption, NewsFile, start
from monitor.config import DatabaseSettings, RedisSettings

DEMO_NEWS = Path(__file__).parents[1] / "demo_news.jsonl"

app = typer.Typer()


class _Terminal:
    name = "terminal"

    def send(self, alert: dict[str, Any]) -> None:
        print(alert["text"], end="\n\n", flush=True)


def _stop_on_signal() -> Event:
    stop = Event()

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second signal ends the process at once
        stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop


@app.command()
def demo(config: ConfigOption = None, data_dir: DataDirOption = None) -> None:
    """Stream sample news about invented companies through the service, and print its alerts."""
    stop = _stop_on_signal()
    from monitor.service import serve
    from monitor.store.database import open_engine
    from monitor.store.queries import read_status

    # Invented news must reach neither the real record nor a real channel.
    settings = start(config, data_dir)
    folder = settings.data_dir / "demo"
    for file in folder.glob("harte.db*"):
        file.unlink()
    embedded = {"data_dir": folder, "database": DatabaseSettings(), "redis": RedisSettings()}
    settings = settings.model_copy(update=embedded)
    serve(settings, [_Terminal()], stop, path=DEMO_NEWS, once=True, as_live=True)
    print(
        "{articles} articles: {events} events, {alerts} alerts, {review_pending} for review."
        " See them with:".format_map(read_status(open_engine(settings))),
        *(
            f"  harte {command} --data-dir {shlex.quote(str(folder))}"
            for command in ("events", "review list")
        ),
        sep="\n",
        file=sys.stderr,
    )


@app.command()
def run(
    source: Annotated[
        Path | None, typer.Option(help="Follow this file or folder, or - for stdin, not Kafka.")
    ] = None,
    once: Annotated[
        bool, typer.Option("--once", help="Stop when the source is drained and alerts are sent.")
    ] = False,
    as_live: Annotated[
        bool, typer.Option("--as-live", help="Replay an archive with its own times as the clock.")
    ] = False,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Run a worker: read news, store events, send alerts and queue reviews."""
    stop = _stop_on_signal()
    from monitor.alerts.channels import configured_channels
    from monitor.service import serve

    settings = start(config, data_dir)
    channels = configured_channels(settings.alerts)
    serve(settings, channels, stop, path=source, once=once, as_live=as_live)


@app.command()
def publish(
    file: NewsFile,
    topic: Annotated[str | None, typer.Option(help="By default the first of kafka.topics.")] = None,
    config: ConfigOption = None,
) -> None:
    """Put a file of news on the Kafka topic."""
    from monitor.ingest.files import read_messages
    from monitor.ingest.publish import publish

    kafka = start(config).kafka
    if not kafka.bootstrap_servers:
        raise HarteError("set kafka.bootstrap_servers, or HARTE_KAFKA__BOOTSTRAP_SERVERS")
    topic = topic or kafka.topics[0]
    counts = publish(read_messages(file), kafka.bootstrap_servers, topic)
    print(f"published {counts['published']} messages to {topic}")
    if counts["refused"]:
        raise HarteError(f"Kafka refused {counts['refused']} messages")
