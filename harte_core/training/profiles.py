"""The named recipes."""

from dataclasses import replace

from harte_core.shape import Shape
from harte_core.training.recipe import Calibration, Losses, Pretraining, Recipe, Stage, Teacher

_WHOLE_BERTS = Shape(
    trunk_layers=0,
    branch_width=768,
    branch_layers=12,
    distilled_layers=6,
    branch_heads=12,
    branch_feed_forward=3072,
    pooling="first",
)
_HARTE_LOSSES = Losses(
    positives=1.0,
    instance=0.1,
    supervised=0.1,
    prototype=0.1,
    distillation=0.7,
    hidden_states=0.5,
    attention_maps=0.2,
    matched_every=1,
    temperature=4.0,
    distil_every_encoder=False,
    ramp=0.25,
)
_EVERY_ROW = Recipe(plain_share=1.0, buried_share=0.0, calibration=Calibration(blend=False))

_PAPER = replace(
    _EVERY_ROW,
    shape=_WHOLE_BERTS,
    pretraining=Pretraining(epochs=5, batch_tokens=8192),
    teacher=Teacher(
        epochs=10,
        batch_tokens=2048,
        pretrained_rate=1e-5,
        frozen_embeddings=False,
        frozen_layers=0,
        averaged=(0.3, 0.6, 1.0),
    ),
    student=Stage(epochs=20, batch_tokens=8192, pretrained_rate=2e-5, frozen_embeddings=False),
    losses=_HARTE_LOSSES,
)

_FHMTC = replace(
    _EVERY_ROW,
    shape=replace(
        _WHOLE_BERTS.plain_bert(12, 12, 3072),
        prediction_layer=True,
        parent_gating=False,
        dropout_samples=0,
    ),
    teacher=Teacher(epochs=0),
    student=Stage(10, 2048, 1e-4, 1e-4, 1e-4, weight_decay=0.001, frozen_embeddings=False),
    losses=Losses(cross_entropy=0.0, hmd=1.0, recursive=5e-5, denial=0.0, consistency=0.0),
)

_SCRATCH = replace(
    _EVERY_ROW,
    base="",
    shape=Shape(
        width=128,
        head_size=32,
        trunk_layers=2,
        trunk_heads=4,
        trunk_feed_forward=256,
        branch_width=128,
        branch_feed_forward=128,
        projection=64,
    ),
    scratch_layers=2,
    pretraining=Pretraining(10, 2048, 2e-3, 2e-3),
    teacher=Teacher(6, 2048, 1e-3, 1e-3, 4e-3, frozen_embeddings=False, frozen_layers=0),
    student=Stage(3, 2048, 1e-3, 1e-3, 4e-3, frozen_embeddings=False),
    losses=_HARTE_LOSSES,
    calibration=Calibration(cuts_by_label=True),
)

PROFILES = {"starter": Recipe(), "paper": _PAPER, "fhmtc": _FHMTC, "scratch": _SCRATCH}
