"""Tiny networks, and a task that they can learn."""

import random
from dataclasses import replace

import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

from harte_core import Example
from harte_core.model.harte import Harte
from harte_core.shape import Shape
from harte_core.tokens import SPECIAL_TOKENS
from tests.support.news import COMPANIES
from tests.support.record import TAXONOMY

SHAPE = Shape(
    vocabulary=50,
    positions=40,
    width=16,
    head_size=4,
    trunk_layers=2,
    trunk_heads=2,
    trunk_feed_forward=24,
    branch_width=8,
    branch_heads=2,
    branch_feed_forward=16,
    projection=4,
)
PHRASES = {
    "债券违约": ("default",),
    "遭到立案": ("probe",),
    "收到罚单": ("penalty",),
    "新品上市": (),
}
TOKENS = [*SPECIAL_TOKENS, *sorted(set("".join([*COMPANIES, *PHRASES, ",。0123456789債"]))), "##债"]


def random_network(**changes):
    torch.manual_seed(0)
    model = Harte(replace(SHAPE, **changes), TAXONOMY).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter.normal_(0, 0.4)
    return model


def examples(count, seed=0, phrases=PHRASES):
    rng = random.Random(seed)
    chosen = rng.choices(list(phrases), k=count)
    return [Example(f"{rng.choice(COMPANIES)}{p}，{rng.randrange(99)}", phrases[p]) for p in chosen]


def save_bert(folder, model=BertForMaskedLM, config=BertConfig, tokens=TOKENS, **changes):
    """With random weights."""
    BertTokenizer({token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 64,
    }
    model(config(vocab_size=len(tokens), **sizes | changes)).save_pretrained(folder)
    return str(folder)
