"""Labelled texts as the rows that a network trains on."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor

from harte_core.examples import Example
from harte_core.gate import Gate, suspicion
from harte_core.metrics import Table
from harte_core.model.batch import by_length, pad
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy
from harte_core.text import joined, windows
from harte_core.tokens import encode

# A row with no event is plain if the gate scores it under this quantile of the events.
_PLAINLY_QUIET = 0.02
# A row with events is plain if every margin is on the right side by this much.
_PLAIN_MARGIN = 0.3
_QUIET_WINDOWS = 2
_SAMPLE_TOKENS = 24_000
_SAMPLE_LENGTH = 120


class Batch(NamedTuple):
    ids: Tensor  # [B, T]
    mask: Tensor  # [B, T]
    labels: Tensor  # [B, L], ancestors included
    negated: Tensor  # [B, L]
    known: Tensor  # [B, L]


class Row(NamedTuple):
    """One normalised window of an example."""

    window: Example
    whole: Example
    plain: bool


@dataclass(frozen=True)
class TrainingSet:
    sequences: list[list[int]]
    labels: Table
    negated: Table
    known: Table  # false where the row does not say whether it has the label
    plain: Table  # one flag a row: it teaches little

    def batch(self, rows: list[int], device: torch.device) -> Batch:
        tables = (
            torch.tensor(table[rows], dtype=torch.float32, device=device)
            for table in (self.labels, self.negated, self.known)
        )
        return Batch(*pad([self.sequences[row] for row in rows], device), *tables)

    def sample(self, positions: int) -> Tensor:
        """Real text in rows of one length, which need no mask."""
        rows = np.argsort(self.plain, kind="stable")
        stream = torch.tensor(list(chain.from_iterable(self.sequences[row] for row in rows)))
        length = min(_SAMPLE_LENGTH, positions, len(stream))
        return stream[:_SAMPLE_TOKENS].unfold(0, length, length)


def plain_rows(
    examples: Sequence[Example], taxonomy: Taxonomy, margins: NDArray[np.float32]
) -> Table:
    """Those that the gate, by its out-of-fold `margins`, gets right with room to spare."""
    truth = taxonomy.encode([row.labels for row in examples])[:, taxonomy.targets]
    eventful, scores = truth.any(1), suspicion(margins)
    clear = np.where(truth, margins[:, 1:], -margins[:, 1:]).min(1) > _PLAIN_MARGIN
    plain = np.where(eventful, clear, scores < np.quantile(scores[eventful], _PLAINLY_QUIET))
    return plain & [not row.negated for row in examples]


def in_windows(example: Example, taxonomy: Taxonomy, gate: Gate, limit: int) -> list[Example]:
    """An example as normalised rows of one window each.

    A long text does not say where its events stand, so each goes to the window in which the gate
    sees most of it. Of a long text with none, the most suspicious windows are taken.
    """
    texts = [joined(window) for window in windows(example.text, limit)]
    if len(texts) < 2:
        return [Example("".join(texts), example.labels, example.negated)]
    margins = gate.margins(texts)
    places = {
        key: int(margins[:, 1 + taxonomy.targets.index(taxonomy.index[key])].argmax())
        for key in (*example.labels, *example.negated)
    }
    chosen = sorted(set(places.values())) or np.argsort(-suspicion(margins))[:_QUIET_WINDOWS]
    return [
        Example(
            texts[at],
            tuple(key for key in example.labels if places[key] == at),
            tuple(key for key in example.negated if places[key] == at),
        )
        for at in chosen
    ]


def training_set(
    rows: Sequence[Row],
    taxonomy: Taxonomy,
    tokenizer: Tokenizer,
    shape: Shape,
    buried_share: float,
    seed: int,
) -> TrainingSet:
    rng = random.Random(seed)
    quiet = [window.text for window, _, plain in rows if plain and not window.labels]
    sequences = []
    for window, *_ in rows:
        parts = [window.text]
        if window.labels and quiet and rng.random() < buried_share:
            beside = rng.choice(quiet)
            if len(beside) + len(window.text) <= shape.window:
                parts.insert(rng.random() < 0.3, beside)
        sequences.append(encode(tokenizer, parts, shape.positions).ids)
    labels = taxonomy.encode([row.window.labels for row in rows])
    return TrainingSet(
        sequences,
        labels,
        taxonomy.encode([row.window.negated for row in rows]),
        # A label that was placed in another window may be stated in this one too.
        labels | ~taxonomy.encode([row.whole.labels for row in rows]),
        np.array([row.plain for row in rows]),
    )


def plan(
    sequences: list[list[int]], chances: Sequence[float], epochs: int, budget: int, seed: int
) -> list[list[int]]:
    """The rows of every batch. Each epoch reads a row by its chance."""
    rng = random.Random(seed)
    batches = []
    for _ in range(epochs):
        rows = [row for row, chance in enumerate(chances) if rng.random() < chance]
        rng.shuffle(rows)
        epoch = list(by_length(sequences, rows, budget))
        rng.shuffle(epoch)
        batches += epoch
    return batches
