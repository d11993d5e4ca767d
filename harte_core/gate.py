"""The first early exit: a linear model over n-grams that lets surely quiet text skip HARTE."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_BITS = np.uint64(21)  # enough for any code point, so three characters fit one integer exactly
_WORD = re.compile(r"\w+|\S")


def ngrams(text: str, by_word: bool) -> NDArray[np.uint64]:
    """The 1- to 3-grams of a normalised text's characters or words, sorted."""
    if by_word:
        hashes = [zlib.crc32(word.encode()) for word in _WORD.findall(text)]
        ones = np.array(hashes, dtype=np.uint64) % (1 << _BITS)
    else:
        ones = np.frombuffer(text.encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    twos = ones[:-1] << _BITS | ones[1:]
    return np.sort(np.concatenate([ones, twos, twos[:-1] << _BITS | ones[2:]]))


class Features(NamedTuple):
    """A sparse row a text, laid out as scipy's CSR, which takes too long to import for serving."""

    values: NDArray[np.float32]
    columns: NDArray[np.int32]
    starts: NDArray[np.int32]


def features(
    texts: Sequence[str], known: NDArray[np.uint64], idf: NDArray[np.float32], by_word: bool
) -> Features:
    """The IDF of each of the sorted `known` grams that a text has, at unit length."""
    rows = [ngrams(text, by_word) for text in texts]
    grams = np.concatenate([known[:0], *rows])
    owners = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    columns = np.searchsorted(known, grams).clip(max=len(known) - 1)
    kept = known[columns] == grams
    kept[1:] &= (grams[1:] != grams[:-1]) | (owners[1:] != owners[:-1])
    columns, owners = columns[kept], owners[kept]
    lengths = np.sqrt(np.bincount(owners, idf[columns] ** 2)).astype(np.float32)
    starts = np.searchsorted(owners, np.arange(len(rows) + 1)).astype(np.int32)
    return Features(idf[columns] / lengths[owners], columns.astype(np.int32), starts)


def suspicion(margins: NDArray[np.float32]) -> NDArray[np.float32]:
    """The any-event margin, which comes first, plus the best label's."""
    return np.asarray(margins[..., 0] + margins[..., 1:].max(-1))


@dataclass(frozen=True)
class Gate:
    by_word: NDArray[np.bool_]  # one flag, set where spaces part the words of the training text
    grams: NDArray[np.uint64]
    idf: NDArray[np.float32]
    weights: NDArray[np.float16]  # [grams, 1 + events]
    bias: NDArray[np.float32]
    cut: NDArray[np.float32]  # one number
    quiet_scores: NDArray[np.float32]  # how often each label occurs in text below the cut

    @cached_property
    def _wide_weights(self) -> NDArray[np.float32]:
        return self.weights.astype(np.float32, order="C")

    def margins(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row a text: for any event, and then for each target label. Positive means yes."""
        values, columns, starts = features(texts, self.grams, self.idf, bool(self.by_word))
        margins = np.tile(self.bias, (len(texts), 1))
        for row, (start, end) in zip(margins, pairwise(starts.tolist()), strict=True):
            # Not `@`, which would wake BLAS's threads beside the network's.
            row += np.einsum("g,gl", values[start:end], self._wide_weights[columns[start:end]])
        return margins

    def is_quiet(self, margins: NDArray[np.float32]) -> NDArray[np.bool_]:
        return suspicion(margins) < self.cut
