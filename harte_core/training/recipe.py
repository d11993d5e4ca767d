"""The settings of a training run. The defaults are the `starter` profile's."""

from dataclasses import dataclass, field, replace
from typing import Self

from harte_core.bundle import Bundle
from harte_core.shape import Shape
from harte_core.taxonomy import Taxonomy


@dataclass(frozen=True)
class Stage:
    """One optimisation run. With no epochs it is left out."""

    epochs: int = 2
    batch_tokens: int = 1536
    pretrained_rate: float = 1.5e-4
    new_rate: float = 3e-4
    output_rate: float = 1.5e-3  # a rare label's row meets few examples, and must grow on those
    weight_decay: float = 0.01
    # This keeps the characters that training never meets in step with the rest.
    frozen_embeddings: bool = True
    frozen_layers: int = 0


@dataclass(frozen=True)
class Pretraining(Stage):
    """Masked language modelling, on the labelled and the unlabelled text."""

    epochs: int = 0
    pretrained_rate: float = 5e-5
    frozen_embeddings: bool = False
    first_mask_share: float = 0.10
    last_mask_share: float = 0.25
    longest_span: int = 4
    pmi: float = 1.0  # how much a token's tie to a label raises its chance of being masked


@dataclass(frozen=True)
class Teacher(Stage):
    """A whole BERT, fine-tuned for the student to learn from."""

    epochs: int = 3
    pretrained_rate: float = 6e-5
    frozen_layers: int = 3
    base: str = ""  # by default the student's
    averaged: tuple[float, ...] = (0.9, 1.0)  # its checkpoints, as shares of the run
    inherited: bool = True  # cut the student's trunk from it, if the two have one base


@dataclass(frozen=True)
class Losses:
    """The weight of each term of the objective; 0 turns it off."""

    cross_entropy: float = 1.0
    positives: float = 2.0  # of a true label within the cross-entropy
    hmd: float = 0.0
    recursive: float = 0.0  # F-HMTC's C
    denial: float = 0.5
    pre_classifier: float = 0.1
    instance: float = 0.0
    supervised: float = 0.05
    prototype: float = 0.05
    norm: float = 0.01
    norm_margin: float = 0.5
    prototype_momentum: float = 0.999
    consistency: float = 0.3
    distillation: float = 1.0  # of the next three together
    soft_labels: float = 1.0
    hidden_states: float = 4.0
    attention_maps: float = 0.0
    matched_every: int = 2  # of the student's layers, counted from the top
    temperature: float = 2.0
    distil_every_encoder: bool = True
    ramp: float = 0.02  # the share of the run over which `consistency` and `distillation` rise


@dataclass(frozen=True)
class Augmentation:
    """How the two views of the instance loss are made."""

    synonyms: float = 0.15
    synonym_file: str = ""  # a group of words a line; by default the packaged list
    shuffling: float = 0.10
    translators: tuple[str, ...] = ()  # two Marian models, there and back


@dataclass(frozen=True)
class Calibration:
    held_out: int = 1000  # rows kept from training for it, and at most a fifth of all
    blend: bool = True  # weigh the gate's margins beside the network's logits
    # A cut for each label raises macro-F1 where some are hard, by giving those on little evidence.
    cuts_by_label: bool = False


@dataclass(frozen=True)
class Recipe:
    # A Hugging Face name or a folder. With none, a BERT of `scratch_layers` layers and the shape's
    # width is trained from nothing, on a vocabulary built from the data.
    base: str = "google-bert/bert-base-chinese"
    scratch_layers: int = 3
    shape: Shape = field(default_factory=Shape)
    pretraining: Pretraining = Pretraining()
    teacher: Teacher = Teacher()
    student: Stage = Stage()
    screen: Stage = Stage(epochs=4, batch_tokens=4096, new_rate=3e-3)
    losses: Losses = Losses()
    augmentation: Augmentation = Augmentation()
    calibration: Calibration = Calibration()
    # Of the rows that even the linear gate gets plainly right, the share that each epoch reads.
    plain_share: float = 0.25
    # The share of rows with an event that are set beside quiet text, as in a digest or an article.
    buried_share: float = 0.08
    max_steps: int = 0  # cuts every stage short, to try a recipe out
    seed: int = 0

    def adapting(self, parent: Bundle, taxonomy: Taxonomy) -> Self:
        """For going on from `parent`. At the full rates, a few hundred rows make a model forget."""
        new_labels = not set(taxonomy.keys) <= set(parent.taxonomy.keys)
        return replace(
            self,
            shape=parent.shape,
            pretraining=replace(self.pretraining, epochs=0),
            teacher=replace(self.teacher, epochs=0),
            student=replace(
                self.student,
                epochs=3,
                pretrained_rate=6e-5 if new_labels else 2e-5,
                new_rate=2e-4 if new_labels else 5e-5,
                output_rate=4e-3 if new_labels else 1e-4,
            ),
        )
