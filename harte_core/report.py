"""An evaluation as one web page that loads nothing."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from harte_core.evaluation import Evaluation
from harte_core.metrics import errors_caught, reliability

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MISTAKES = 40


def shown(value: object) -> str:
    """A measure as people read it."""
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def html_report(evaluation: Evaluation) -> str:
    # Imported here, because a serving worker never needs them.
    from jinja2 import Environment
    from matplotlib.figure import Figure

    figure = Figure((10, 4), layout="constrained")
    _plot_reliability(figure.add_subplot(1, 2, 1), evaluation)
    _plot_review_load(figure.add_subplot(1, 2, 2), evaluation)
    figure.savefig(svg := io.StringIO(), format="svg", metadata={"Creator": None, "Date": None})
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True)
        .from_string(template)
        .render(
            measures=evaluation.measures(),
            plots="<svg" + svg.getvalue().partition("<svg")[2],
            mistakes=worst_mistakes(evaluation),
            taxonomy=evaluation.taxonomy,
            shown=shown,
        )
    )


def worst_mistakes(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Critical events that no one would have seen, and then the most confident errors."""
    targets = [evaluation.taxonomy.labels[i] for i in evaluation.taxonomy.targets]
    truth, wrong = evaluation.truth, evaluation.truth != evaluation.given
    critical = truth[:, [label.severity == "critical" for label in targets]].any(1)
    unseen = critical & (evaluation.routes == "none")
    gravity = unseen + (np.abs(truth - evaluation.scores) * wrong).max(1)
    return [
        {
            "text": evaluation.examples[row].text,
            "prediction": evaluation.predictions[row],
            "errors": [(targets[i], truth[row, i]) for i in np.flatnonzero(wrong[row])],
        }
        for row in np.argsort(-gravity, kind="stable")[:_MISTAKES]
        if evaluation.wrong[row]
    ]


def _plot_reliability(axes: "Axes", evaluation: Evaluation) -> None:
    sizes, said, true = reliability(evaluation.truth, evaluation.scores)
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot(said, true, "o-")
    for size, x, y in zip(sizes, said, true, strict=True):
        axes.annotate(f"{size:.0f}", (x, y), (0, 7), textcoords="offset points", ha="center")
    axes.set(title="Reliability", xlabel="score (with the size of each bin)", ylabel="share true")


def _plot_review_load(axes: "Axes", evaluation: Evaluation) -> None:
    axes.plot([0, 1], [0, 1], ":", color="grey", label="in random order")
    axes.plot(*errors_caught(evaluation.wrong, evaluation.uncertainty), label="by uncertainty")
    reviewed = evaluation.routes == "review"
    caught = (reviewed & evaluation.wrong).sum() / max(evaluation.wrong.sum(), 1)
    axes.plot(reviewed.mean(), caught, "o", label="the review route")
    axes.set(
        title="Errors caught against review load",
        xlabel="share of items reviewed",
        ylabel="share of wrongly labelled items seen",
    )
    axes.legend(loc="lower right")
