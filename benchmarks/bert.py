"""The BERT-base that speed is compared with, and its input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from transformers import BertConfig, BertForSequenceClassification

from harte_core import STARTER, Bundle, normalise
from harte_core.tokens import encode

Batch = dict[str, NDArray[np.int64]]

_CHINESE_VOCABULARY = 21_128
_POSITIONS = 512


def bert_base() -> Any:
    """With random weights, which take the same time as trained ones and need no download."""
    config = BertConfig(vocab_size=_CHINESE_VOCABULARY)
    return BertForSequenceClassification(config).eval()  # type: ignore[no-untyped-call]


class Tokenised:
    """Texts as bert-base-chinese's word pieces, cut to its 512, shortest first."""

    def __init__(self, texts: list[str]) -> None:
        tokenizer = Bundle.load(STARTER).tokenizer
        self.ids = sorted(
            (encode(tokenizer, [normalise(t)], _POSITIONS).ids for t in texts), key=len
        )

    def batches(self, size: int) -> list[Batch]:
        groups = (self.ids[start : start + size] for start in range(0, len(self.ids), size))
        tables = (np.array([ids + [0] * (len(g[-1]) - len(ids)) for ids in g]) for g in groups)
        return [{"input_ids": t, "attention_mask": (t > 0).astype(np.int64)} for t in tables]
