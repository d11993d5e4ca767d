"""python -m benchmarks.speed NEWS [--part NAME ...]"""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.speed import agreement, interfaces, latency, memory, ratios, scale, stages
from benchmarks.speed.news import News
from benchmarks.speed.rig import Rig


class Part(StrEnum):
    RATIOS = "ratios"
    STAGES = "stages"
    INTERFACES = "interfaces"
    LATENCY = "latency"
    MEMORY = "memory"
    SCALE = "scale"


def main(
    file: Annotated[Path, typer.Argument(help="News from a feed, in time order.")],
    part: Annotated[
        list[Part] | None, typer.Option(help="Repeatable. By default ratios and stages.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every part.")] = False,
    labelled: Annotated[
        Path | None, typer.Option(help="Also compare the modes and precisions on this file.")
    ] = None,
    articles: Annotated[Path | None, typer.Option(help="Long articles, for interfaces.")] = None,
) -> None:
    """Time the peers and the product on an idle machine."""
    news, long = News(file), News(articles) if articles else None
    reports: dict[Part, Callable[[News, Rig], None]] = {
        Part.RATIOS: ratios.report,
        Part.STAGES: stages.report,
        Part.INTERFACES: lambda news, rig: interfaces.report(news, rig, long),
        Part.LATENCY: latency.report,
        Part.MEMORY: memory.report,
        Part.SCALE: scale.report,
    }
    for name in list(Part) if everything else part or [Part.RATIOS, Part.STAGES]:
        with Rig() as rig:
            reports[name](news, rig)
    if labelled:
        agreement.report(labelled)


if __name__ == "__main__":
    typer.run(main)
