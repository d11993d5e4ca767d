"""Token sequences as padded batches."""

from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor, nn


def pad(sequences: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """[B, T] ids, and the mask that is true at real tokens."""
    rows = [torch.tensor(sequence) for sequence in sequences]
    ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1).to(device)
    return ids.clamp(min=0), ids >= 0


def by_length(
    sequences: Sequence[Sequence[int]], rows: Iterable[int], budget: int
) -> Iterator[list[int]]:
    """Group `rows` of `sequences` by like length, at most `budget` padded tokens a group."""
    group: list[int] = []
    for row in sorted(rows, key=lambda row: len(sequences[row])):
        if group and (len(group) + 1) * len(sequences[row]) > budget:
            yield group
            group = []
        group.append(row)
    if group:
        yield group
