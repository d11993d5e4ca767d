"""A new HARTE network and tokenizer, cut from a pretrained BERT."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor
from transformers import AutoTokenizer, BertModel

from harte_core.errors import HarteError
from harte_core.model.harte import Harte
from harte_core.model.layers import Layer
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy
from harte_core.text import normalise
from harte_core.tokens import SPECIAL_TOKENS, encode
from harte_core.training.pruning import prune_layer

_PRUNING_TOKENS = 24_000
_PRUNING_LENGTH = 120
# A Han character is always a word of its own, so no word continues with one.
_UNREACHABLE = re.compile(r"##[\u3400-\u9fff]|\[unused\d+\]")
_BERT_NAMES = {
    "merge": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


def from_pretrained(
    base: str, shape: Shape, taxonomy: Taxonomy, texts: Sequence[str]
) -> tuple[Harte, Tokenizer]:
    """`base` is a Hugging Face name or folder. The normalised `texts` guide the pruning."""
    # Or it lists the pre-training heads as unexpected.
    logging.getLogger("transformers").setLevel(logging.ERROR)
    try:
        loaded: Any = BertModel.from_pretrained(
            base, use_safetensors=True, add_pooling_layer=False, output_loading_info=True
        )
        vocabulary = AutoTokenizer.from_pretrained(base).get_vocab()
    except (OSError, ValueError) as error:
        raise HarteError(f"cannot load the pretrained encoder {base!r}: {error}") from error
    bert, report = loaded
    if report["missing_keys"]:
        raise HarteError(f"{base!r} is not a BERT: it has no {min(report['missing_keys'])}")
    tokens = [token for token in sorted(vocabulary, key=vocabulary.__getitem__) if _kept(token)]
    config, weights = bert.config, bert.state_dict()
    shape = replace(
        shape,
        vocabulary=len(tokens),
        positions=config.max_position_embeddings,
        width=config.hidden_size,
        head_size=config.hidden_size // config.num_attention_heads,
        trunk_layers=min(shape.trunk_layers, config.num_hidden_layers),
        trunk_heads=min(shape.trunk_heads, config.num_attention_heads),
        trunk_feed_forward=min(shape.trunk_feed_forward, config.intermediate_size),
    )
    model, tokenizer = Harte(shape, taxonomy).eval(), _word_pieces(tokens)
    model.embeddings.load_state_dict(_embeddings(weights, [vocabulary[token] for token in tokens]))

    encoded = (encode(tokenizer, [text], shape.positions).ids for text in texts)
    stream = torch.tensor(list(chain.from_iterable(encoded))[:_PRUNING_TOKENS])
    length = min(_PRUNING_LENGTH, shape.positions, len(stream))
    with torch.no_grad():
        ideal = actual = model.embeddings(stream.unfold(0, length, length))
    whole = Layer(shape, shape.width, config.num_attention_heads, config.intermediate_size).eval()
    for depth, pruned in enumerate(model.trunk):
        assert isinstance(pruned, Layer)
        whole.load_state_dict(_layer(weights, f"encoder.layer.{depth}"))
        ideal, actual = prune_layer(whole, pruned, ideal, actual)
    return model, tokenizer


def _kept(token: str) -> bool:
    """Whether normalised text can produce `token`."""
    return token in SPECIAL_TOKENS or (normalise(token) == token and not _UNREACHABLE.match(token))


def _word_pieces(tokens: Sequence[str]) -> Tokenizer:
    ids = {token: i for i, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer


def _embeddings(bert: dict[str, Tensor], rows: list[int]) -> dict[str, Tensor]:
    segment = bert["embeddings.token_type_embeddings.weight"][0]
    return {
        "tokens.weight": bert["embeddings.word_embeddings.weight"][rows],
        "positions.weight": bert["embeddings.position_embeddings.weight"] + segment,
        "norm.weight": bert["embeddings.LayerNorm.weight"],
        "norm.bias": bert["embeddings.LayerNorm.bias"],
    }


def _layer(bert: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    state = {}
    for kind in ("weight", "bias"):
        parts = [bert[f"{prefix}.attention.self.{p}.{kind}"] for p in ("query", "key", "value")]
        state[f"qkv.{kind}"] = torch.cat(parts)
        for ours, theirs in _BERT_NAMES.items():
            state[f"{ours}.{kind}"] = bert[f"{prefix}.{theirs}.{kind}"]
    return state
