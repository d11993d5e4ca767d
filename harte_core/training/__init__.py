"""Training. Importing this imports torch and transformers."""

from harte_core.shape import Shape
from harte_core.training.recipe import Recipe
from harte_core.training.run import train

__all__ = ["Recipe", "Shape", "train"]
