"""Pre-training, the teacher and the student."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import structlog
import torch
from tokenizers import Tokenizer
from torch import nn

from harte_core.bundle import Bundle
from harte_core.model.harte import Harte
from harte_core.model.int8 import restore
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy
from harte_core.text import joined, windows
from harte_core.tokens import encode
from harte_core.training import loop, starting
from harte_core.training.augmentation import ViewMaker
from harte_core.training.bert import Bert
from harte_core.training.data import TrainingSet, plan
from harte_core.training.objective import Objective
from harte_core.training.pretraining import MaskedTokens, salience
from harte_core.training.recipe import Calibration, Losses, Recipe, Stage
from harte_core.training.translation import back_translate

_CPU_BATCH_TOKENS = 2048  # there, larger batches only cost memory

log = structlog.get_logger()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Stages:
    """A stage's files in `work` are named for all that it depends on.

    So a run that changes only a later stage's settings finds the earlier stages done.
    """

    recipe: Recipe
    taxonomy: Taxonomy
    data: TrainingSet
    texts: Sequence[str]  # labelled or not
    tokenizer: Tokenizer
    shape: Shape  # the student's
    work: Path

    @cached_property
    def _passages(self) -> list[str]:
        return [joined(w) for text in self.texts for w in windows(text, self.shape.window)]

    @cached_property
    def _data_digest(self) -> str:
        tables = (
            table.tobytes() for table in (self.data.labels, self.data.negated, self.data.plain)
        )
        return digest(self.data.sequences, *tables, self.texts, self.taxonomy.labels)

    def _origin(self, base: str, bert: Bert) -> tuple[object, ...]:
        sizes = (bert.shape.width, bert.shape.head_size, bert.shape.distilled_layers)
        return base, sizes, bert.shape.dropout, self.recipe.pretraining

    def _fit(
        self,
        name: str,
        task: nn.Module,
        stage: Stage,
        after: object,
        *,
        sequences: list[list[int]] | None = None,
        averaged: Sequence[float] = (1.0,),
    ) -> None:
        recipe, accelerator = self.recipe, loop.devices()
        budget = stage.batch_tokens
        if accelerator.device.type == "cpu":
            budget = min(budget, _CPU_BATCH_TOKENS)
        if sequences is None:
            sequences = self.data.sequences
            chances = np.where(self.data.plain, recipe.plain_share, 1.0).tolist()
        else:
            chances = [1.0] * len(sequences)
        seed = int(digest(name, recipe.seed), 16) % 1_000_000
        batches = plan(sequences, chances, stage.epochs, budget, seed)
        batches = batches[: recipe.max_steps * accelerator.num_processes or None]
        key = digest(self._data_digest, batches, accelerator.num_processes, stage, after)
        with structlog.contextvars.bound_contextvars(stage=name):
            log.info("starting", batches=len(batches), devices=accelerator.num_processes)
            loop.fit(task, batches, stage, self.work / f"{name}-{key}.safetensors", seed, averaged)

    def pretrain(self, base: str, bert: Bert) -> None:
        if not (settings := self.recipe.pretraining).epochs:
            return
        sequences = [encode(self.tokenizer, [t], self.shape.positions).ids for t in self._passages]
        labels = self.data.labels[:, self.taxonomy.targets]
        salient = salience(self.data.sequences, labels, self.shape.vocabulary)
        task = MaskedTokens(bert, sequences, salient, settings)
        self._fit("pre-training", task, settings, self._origin(base, bert), sequences=sequences)

    def teacher(self, base: str, bert: Bert) -> Harte:
        """`bert`, fine-tuned on the labels alone."""
        settings, theirs = self.recipe.teacher, self.recipe.losses
        weights = Losses(positives=theirs.positives, denial=theirs.denial, consistency=0.0)
        torch.manual_seed(self.recipe.seed)
        # It never samples, so its checkpoints should not depend on the student's setting.
        model = Harte(replace(bert.shape, dropout_samples=Shape.dropout_samples), self.taxonomy)
        starting.cut_from(bert.stack, model, self.data, taught=False)
        starting.start_at_priors(model, self.taxonomy, self.data)
        decoder = (bert.shape.pooling, bert.shape.prediction_layer, bert.shape.parent_gating)
        after = (self._origin(base, bert), decoder, weights.positives, weights.denial)
        task = Objective(model, self.taxonomy, self.data, weights)
        self._fit("teacher", task, settings, after, averaged=settings.averaged)
        return model

    def student(self, bert: Bert, teacher: Harte | None) -> Harte:
        settings = self.recipe.teacher
        torch.manual_seed(self.recipe.seed)
        model = Harte(self.shape, self.taxonomy).eval()
        log.info("cutting the student's layers")
        starting.start_at_priors(model, self.taxonomy, self.data)
        if teacher and teacher.spine and model.trunk and settings.inherited and not settings.base:
            starting.cut_from(teacher.spine, model, self.data, taught=True)
            starting.inherit_decoder(teacher, model, self.data)
        else:
            starting.cut_from(bert.stack, model, self.data, taught=teacher is not None)
        starting.start_risk_rows(model, self.taxonomy, self.data)
        views, weights = self._views(), self.recipe.losses
        task = Objective(model, self.taxonomy, self.data, weights, teacher=teacher, views=views)
        self._fit("student", task, self.recipe.student, self._student_settings())
        return model

    def adapted(self, parent: Bundle) -> Harte:
        """`parent`, trained further."""
        torch.manual_seed(self.recipe.seed)
        model = Harte(self.shape, self.taxonomy).eval()
        starting.start_at_priors(model, self.taxonomy, self.data)
        starting.carry_over(restore(parent), parent.taxonomy, model, self.taxonomy)
        views, weights = self._views(), self.recipe.losses
        task = Objective(model, self.taxonomy, self.data, weights, views=views)
        self._fit("student", task, self.recipe.student, (parent.version, self._student_settings()))
        return model

    def _student_settings(self) -> Recipe:
        return replace(self.recipe, calibration=Calibration(), screen=Stage())

    def _views(self) -> ViewMaker | None:
        if not self.recipe.losses.instance or "contrastive" not in self.shape.encoders:
            return None
        settings, translations = self.recipe.augmentation, {}
        if settings.translators:
            accelerator = loop.devices()
            cache = self.work / f"translations-{digest(settings.translators)}.jsonl"
            with accelerator.main_process_first():
                translations = back_translate(
                    self._passages, settings.translators, cache, accelerator.device
                )
        return ViewMaker(
            self._passages, translations, settings, self.tokenizer, self.shape.positions
        )
