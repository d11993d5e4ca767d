"""The settings of a training run."""

from dataclasses import dataclass, field, replace
from typing import Self

from harte_core.shape import Shape


@dataclass(frozen=True)
class Recipe:
    """The defaults are the starter model's."""

    base: str = "google-bert/bert-base-chinese"
    shape: Shape = field(default_factory=Shape)
    epochs: int = 6
    batch_tokens: int = 1536
    trunk_learning_rate: float = 8e-5
    learning_rate: float = 5e-4
    output_learning_rate: float = 4e-3
    # Rows kept from training, to calibrate and set thresholds on. At most a fifth of all rows.
    held_out: int = 1000
    # Of the plainly quiet rows, which teach little, the share that each epoch reads.
    quiet_share: float = 0.25
    seed: int = 0

    def for_a_trained_model(self) -> Self:
        """At the full rates, a few hundred new rows make a model forget its rare labels."""
        return replace(
            self,
            trunk_learning_rate=self.trunk_learning_rate / 4,
            learning_rate=self.learning_rate / 10,
            output_learning_rate=self.output_learning_rate / 40,
        )
