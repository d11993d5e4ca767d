"""Normalised sentences as token ids."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


class Tokens(NamedTuple):
    ids: list[int]
    sentences: list[int]  # for each id, the number of the sentence that it came from


def encode(tokenizer: Tokenizer, sentences: Sequence[str], limit: int) -> Tokens:
    """`[CLS]`, the sentences and `[SEP]`, cut to `limit` tokens."""
    opening, closing = (tokenizer.token_to_id(token) or 0 for token in ("[CLS]", "[SEP]"))
    ids, owners = [opening], [0]
    for number, sentence in enumerate(sentences):
        pieces = tokenizer.encode(sentence).ids
        ids += pieces
        owners += [number] * len(pieces)
    del ids[limit - 1 :], owners[limit - 1 :]
    return Tokens([*ids, closing], [*owners, owners[-1]])
