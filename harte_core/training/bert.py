"""The BERT that a run starts from: a pretrained one, or a new one for a vocabulary of its own."""

import logging
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from scipy.sparse import coo_matrix
from sklearn.decomposition import TruncatedSVD
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, AutoTokenizer

from harte_core.errors import HarteError
from harte_core.model.encoders import Encoder
from harte_core.model.layers import Embeddings, Stack
from harte_core.shape import Shape
from harte_core.text import normalise
from harte_core.tokens import SPECIAL_TOKENS

_LARGEST_VOCABULARY = 30_000
_NEIGHBOURS = 3
# A Han character is always a word of its own, so no word continues with one.
_UNREACHABLE = re.compile(r"##[\u3400-\u9fff]|\[unused\d+\]")
_BERT_NAMES = {
    "merge": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


class TokenHead(nn.Module):
    """Guesses masked tokens, with the embeddings as its output matrix."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.dense = nn.Linear(shape.width, shape.width)
        self.norm = nn.LayerNorm(shape.width)
        self.bias = nn.Parameter(torch.zeros(shape.vocabulary))

    def forward(self, states: Tensor, embeddings: Tensor) -> Tensor:
        hidden = self.norm(nn.functional.gelu(self.dense(states)))
        return nn.functional.linear(hidden, embeddings, self.bias)


@dataclass(frozen=True)
class Bert:
    shape: Shape  # as `Shape.plain_bert` gives it
    tokenizer: Tokenizer
    stack: Stack
    head: TokenHead

    @classmethod
    def new(cls, shape: Shape, tokenizer: Tokenizer) -> "Bert":
        return cls(shape, tokenizer, Encoder(shape, shape.distilled_layers), TokenHead(shape))

    @property
    def embeddings(self) -> Embeddings:
        assert isinstance(self.stack.entry, Embeddings)
        return self.stack.entry


def from_pretrained(base: str, shape: Shape, tokenizer: Tokenizer | None = None) -> Bert:
    """`base` is a Hugging Face name or folder. A teacher is given its student's `tokenizer`."""
    # Or it lists the pooler as unexpected.
    logging.getLogger("transformers").setLevel(logging.ERROR)
    try:
        loaded: Any = AutoModelForMaskedLM.from_pretrained(
            base, use_safetensors=True, output_loading_info=True, dtype=torch.float32
        )
        theirs: Any = AutoTokenizer.from_pretrained(base)
    except (OSError, ValueError) as error:
        raise HarteError(f"cannot load the pretrained encoder {base!r}: {error}") from error
    model, report = loaded
    if missing := [key for key in report["missing_keys"] if ".encoder." in key]:
        raise HarteError(f"{base!r} is not a BERT: it has no {min(missing)}")
    vocabulary = theirs.get_vocab()
    if tokenizer is None:
        if "[CLS]" not in vocabulary:
            raise HarteError(f"{base!r} has no WordPiece vocabulary, so it can only be a teacher")
        tokenizer = _word_pieces(list(filter(_kept, sorted(vocabulary, key=vocabulary.get))))
    for token in SPECIAL_TOKENS:
        vocabulary.setdefault(token, getattr(theirs, f"{token.strip('[]').lower()}_token_id"))
    tokens = map(tokenizer.id_to_token, range(tokenizer.get_vocab_size()))
    rows = [vocabulary.get(token, theirs.unk_token_id) for token in tokens]
    try:
        bert = _converted(model, shape, tokenizer, rows)
        probe = torch.arange(len(SPECIAL_TOKENS), min(len(rows), 16))[None]
        with torch.no_grad():
            expected = model.base_model(torch.tensor(rows)[probe]).last_hidden_state
            found = bert.stack.eval()(probe, None)[-1]
        torch.testing.assert_close(found, expected, atol=0.1, rtol=0.1)
    except (AssertionError, AttributeError, KeyError, RuntimeError) as error:
        raise HarteError(f"{base!r} is not a BERT: its layers compute something else") from error
    return bert


def from_scratch(shape: Shape, layers: int, texts: Sequence[str]) -> Bert:
    """An untrained BERT for the words of the normalised `texts`."""
    splitter = _word_pieces(SPECIAL_TOKENS)
    words = [
        [
            w
            for w, _ in splitter.pre_tokenizer.pre_tokenize_str(
                splitter.normalizer.normalize_str(t)
            )
        ]
        for t in texts
    ]
    counts = Counter(word for text in words for word in text)
    common = [word for word, count in counts.most_common(_LARGEST_VOCABULARY) if count > 1]
    tokenizer = _word_pieces([*SPECIAL_TOKENS, *common])
    # Where a token is many characters, a window holds as many more of them.
    window = shape.window * sum(map(len, texts)) // max(counts.total(), 1)
    shape = replace(shape, vocabulary=tokenizer.get_vocab_size(), window=window)
    heads = shape.width // shape.head_size
    bert = Bert.new(shape.plain_bert(layers, heads, 2 * shape.width), tokenizer)
    ids = np.array([tokenizer.token_to_id(word) or 0 for text in words for word in text])
    steps = torch.arange(shape.positions)[:, None] / 1000 ** torch.linspace(0, 1, shape.width)
    with torch.no_grad():
        bert.embeddings.tokens.weight.normal_(0, 0.02).add_(_word_vectors(ids, shape), alpha=0.1)
        bert.embeddings.positions.weight.copy_(0.05 * (steps + torch.arange(shape.width)).sin())
    return bert


def _word_vectors(ids: Any, shape: Shape) -> Tensor:
    """What skip-gram would learn, in seconds: the SVD of positive PMI with nearby words."""
    pairs = np.hstack([(ids[:-gap], ids[gap:]) for gap in range(1, _NEIGHBOURS + 1)])
    counts = coo_matrix((np.ones(pairs.shape[1]), tuple(pairs)), (shape.vocabulary,) * 2)
    counts = (counts + counts.T).tocoo()
    totals = np.asarray(counts.sum(1)).ravel()
    contexts = totals**0.75 / (totals**0.75).sum()
    counts.data = np.log(counts.data / totals[counts.row] / contexts[counts.col]).clip(min=0)
    svd = TruncatedSVD(min(shape.width, shape.vocabulary - 1), random_state=0)
    vectors = torch.tensor(svd.fit_transform(counts) / np.sqrt(svd.singular_values_ + 1e-9))
    vectors = nn.functional.pad(vectors, (0, shape.width - vectors.shape[1]))
    return nn.functional.normalize(vectors, dim=1).float() * math.sqrt(shape.width)


def _kept(token: str) -> bool:
    """Whether normalised text can produce `token`."""
    return token in SPECIAL_TOKENS or (normalise(token) == token and not _UNREACHABLE.match(token))


def _word_pieces(tokens: Sequence[str]) -> Tokenizer:
    """The special tokens come first, whatever their place in `tokens`."""
    ids = {token: i for i, token in enumerate(dict.fromkeys([*SPECIAL_TOKENS, *tokens]))}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer


def _converted(model: Any, shape: Shape, tokenizer: Tokenizer, rows: list[int]) -> Bert:
    config, weights = model.config, model.base_model.state_dict()
    # RoBERTa counts positions from after its padding token's id.
    first = getattr(model.base_model.embeddings, "padding_idx", -1) + 1
    positions = weights["embeddings.position_embeddings.weight"][first:]
    shape = replace(
        shape,
        vocabulary=len(rows),
        positions=len(positions),
        window=min(shape.window, len(positions) - 2),
        width=config.hidden_size,
        head_size=config.hidden_size // config.num_attention_heads,
    ).plain_bert(config.num_hidden_layers, config.num_attention_heads, config.intermediate_size)
    state = {
        "entry.tokens.weight": weights["embeddings.word_embeddings.weight"][rows],
        "entry.positions.weight": positions + weights["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        state[f"entry.norm.{kind}"] = weights[f"embeddings.LayerNorm.{kind}"]
        for depth in range(config.num_hidden_layers):
            ours, theirs = f"layers.{depth}", f"encoder.layer.{depth}"
            qkv = [f"{theirs}.attention.self.{part}.{kind}" for part in ("query", "key", "value")]
            state[f"{ours}.qkv.{kind}"] = torch.cat([weights[name] for name in qkv])
            for part, name in _BERT_NAMES.items():
                state[f"{ours}.{part}.{kind}"] = weights[f"{theirs}.{name}.{kind}"]
    bert = Bert.new(shape, tokenizer)
    bert.stack.load_state_dict(state)
    if head := getattr(getattr(model, "cls", None), "predictions", None):
        bert.head.dense.load_state_dict(head.transform.dense.state_dict())
        bert.head.norm.load_state_dict(head.transform.LayerNorm.state_dict())
        bert.head.bias.data.copy_(head.bias[rows])
    return bert
