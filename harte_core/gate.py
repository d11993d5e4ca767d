"""The early exit: a linear model over character n-grams that lets surely quiet text skip HARTE."""

import re
import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_BITS = np.uint64(21)  # enough for any code point, so three characters fit one integer exactly
_WORD = re.compile(r"\w+|\S")


def ngrams(text: str, by_word: bool) -> NDArray[np.uint64]:
    """The distinct 1- to 3-grams of a normalised text's characters or words, sorted."""
    if by_word:
        hashes = [zlib.crc32(word.encode()) for word in _WORD.findall(text)]
        ones = np.array(hashes, dtype=np.uint64) % (1 << _BITS)
    else:
        ones = np.frombuffer(text.encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    twos = ones[:-1] << _BITS | ones[1:]
    return np.unique(np.concatenate([ones, twos, twos[:-1] << _BITS | ones[2:]]))


def features(
    grams: NDArray[np.uint64], known: NDArray[np.uint64], idf: NDArray[np.float32]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Where `grams` stand among the sorted `known` ones, and their IDF at unit length."""
    columns = np.searchsorted(known, grams).clip(max=len(known) - 1)
    columns = columns[known[columns] == grams]
    return columns, idf[columns] / np.float32(np.linalg.norm(idf[columns]) or 1)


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

    def margins(self, text: str) -> NDArray[np.float32]:
        """For any event, and then for each target label. Positive means yes."""
        columns, values = features(ngrams(text, bool(self.by_word)), self.grams, self.idf)
        return np.asarray(values @ self.weights[columns] + self.bias)

    def is_quiet(self, margins: NDArray[np.float32]) -> bool:
        return bool(suspicion(margins) < self.cut)
