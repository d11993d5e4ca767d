"""Distils the screen from a finished model, and sets its cut. Neither needs a label."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import structlog
import torch
from torch import Tensor, nn
from torch.nn import functional

from harte_core.bundle import Bundle
from harte_core.model.batch import pad
from harte_core.model.int8 import restore
from harte_core.model.layers import Embeddings
from harte_core.model.precision import reduced_precision
from harte_core.model.screen import WIDTH, ScreenNetwork
from harte_core.passages import Chooser, Passage
from harte_core.reader import Reader
from harte_core.runtime import Runtime
from harte_core.screen import Screen
from harte_core.thresholds import Scores
from harte_core.training import loop
from harte_core.training.data import plan
from harte_core.training.distillation import soft_label_loss
from harte_core.training.export import export_screen
from harte_core.training.recipe import Recipe
from harte_core.training.stages import digest

FEWEST_TEXTS = 20_000
_MOST_TEXTS = 100_000
_HELD_SHARE = 0.15
# Of the events that the scores of routed windows lead one to expect.
_EVENTS_LOST = 0.0075
_CRITICAL_EVENTS_LOST = 0.001
_FEWEST_EVENTS = 200
# Softened targets teach the low scores, among which the cut falls.
_TEMPERATURE = 3.0
_LOWEST_SCORE = 1e-4
_CHUNK = 2000

log = structlog.get_logger()


def screen_for(
    bundle: Bundle,
    runtime: Runtime,
    labelled: Sequence[str],
    feed: Sequence[str],
    recipe: Recipe,
    parent: Bundle | None,
    work: Path,
) -> Screen | None:
    """For the calibrated `bundle`, which has none: a new one, `parent`'s, or else none.

    The end of `feed` is held out for the cut. A random share would hold reprints of the rest.
    """
    if not recipe.screen.epochs:
        return None
    if len(feed) >= FEWEST_TEXTS:
        feed = feed[-_MOST_TEXTS:]
        split = len(feed) - round(_HELD_SHARE * len(feed))
        taught = _windows(bundle, [*labelled, *feed[:split]])
        held = [p for text, p in _windows(bundle, feed[split:]).items() if text not in taught]
        scores = _scores(bundle, runtime, held)
        if _expected_events(bundle, scores).sum() >= _FEWEST_EVENTS:
            screen = _distilled(bundle, runtime, list(taught.values()), recipe, work)
            return replace(screen, cut=safe_cut(screen, bundle, held, scores))
        log.warning("the end of the unlabelled news has too few events to cut a screen on")
    if parent and parent.screen and parent.taxonomy.labels == bundle.taxonomy.labels:
        # It has not learned what the model just has, so it must let more through.
        new = list(_windows(bundle, [*labelled, *feed]).values())
        cut = safe_cut(parent.screen, bundle, new, _scores(bundle, runtime, new))
        return replace(parent.screen, cut=min(parent.screen.cut, cut))
    return None


def safe_cut(screen: Screen, bundle: Bundle, windows: list[Passage], scores: Scores) -> float:
    suspicions = np.array([screen.glance(p.tokens.ids, p.margins).suspicion for p in windows])
    events, taxonomy = _expected_events(bundle, scores), bundle.taxonomy
    losses = (
        (events.sum(1), _EVENTS_LOST),
        (events[:, taxonomy.critical_targets].sum(1), _CRITICAL_EVENTS_LOST),
    )
    cuts = [
        float(np.quantile(suspicions, lost, method="inverted_cdf", weights=weights))
        for weights, lost in losses
        if weights.any()
    ]
    # What the screen itself expects to be worth a review always passes.
    return min([*cuts, float(np.log(bundle.thresholds.review))])


def _windows(bundle: Bundle, texts: Sequence[str]) -> dict[str, Passage]:
    """The distinct ones that pass the gate."""
    chooser = Chooser(bundle)
    chunks = (texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK))
    chosen = (text for chunk in chunks for text in chooser.choose(chunk, "fast"))
    return {window.text: window for text in chosen for window in text.windows}


def _scores(bundle: Bundle, runtime: Runtime, windows: list[Passage]) -> Scores:
    """[windows, targets], calibrated."""
    reader, rows = Reader(bundle, runtime), []
    for start in range(0, len(windows), _CHUNK):
        log.info("scoring windows for the screen", done=start, of=len(windows))
        for reading in reader.run(windows[start : start + _CHUNK]):
            rows.append(bundle.thresholds.calibrate(reading.probabilities, reading.margins))
    return np.reshape(rows, (-1, len(bundle.taxonomy)))[:, bundle.taxonomy.targets]


def _review_cuts(bundle: Bundle) -> Scores:
    cuts, taxonomy = bundle.thresholds, bundle.taxonomy
    return np.where(taxonomy.critical_targets, cuts.critical, cuts.review)


def _expected_events(bundle: Bundle, scores: Scores) -> Scores:
    return np.where(scores >= _review_cuts(bundle), scores, 0)


class _Imitation(nn.Module):
    def __init__(self, network: ScreenNetwork, windows: list[Passage], scores: Scores) -> None:
        super().__init__()
        self.network, self.sequences = network, [window.tokens.ids for window in windows]
        margins = torch.tensor(np.stack([window.margins for window in windows]))
        self.margins = nn.Buffer(margins, persistent=False)
        self.goals = nn.Buffer(torch.tensor(scores).logit(_LOWEST_SCORE).float(), persistent=False)

    def forward(self, rows: list[int], progress: float) -> Tensor:
        ids, mask = pad([self.sequences[row] for row in rows], self.goals.device)
        with reduced_precision(ids.device):
            logits = self.network.logits(ids, self.margins[rows], mask)
        return soft_label_loss(logits, self.goals[rows], _TEMPERATURE)


def _distilled(
    bundle: Bundle, runtime: Runtime, windows: list[Passage], recipe: Recipe, work: Path
) -> Screen:
    stage, scores = recipe.screen, _scores(bundle, runtime, windows)
    vectors = _token_vectors(bundle)
    stakes = torch.tensor(bundle.thresholds.review / _review_cuts(bundle)).float()
    torch.manual_seed(recipe.seed)
    task = _Imitation(ScreenNetwork(vectors, stakes), windows, scores)
    batches = plan(
        task.sequences, [1.0] * len(windows), stage.epochs, stage.batch_tokens, recipe.seed
    )[: recipe.max_steps or None]
    key = digest(bundle.weights, bundle.thresholds, task.sequences, batches, stage)
    with structlog.contextvars.bound_contextvars(stage="screen"):
        loop.fit(task, batches, stage, work / f"screen-{key}.safetensors", recipe.seed)
    return Screen(export_screen(task.network), -np.inf)


def _token_vectors(bundle: Bundle) -> Tensor:
    """The principal components of the model's own embeddings."""
    embeddings = restore(bundle).berts[0].entry
    assert isinstance(embeddings, Embeddings)
    rows = functional.normalize(embeddings.tokens.weight.detach())
    components = torch.linalg.svd(rows - rows.mean(0), full_matrices=False).U[:, :WIDTH]
    return functional.pad(components * len(rows) ** 0.5 / 2, (0, WIDTH - components.shape[1]))
