"""Training. Importing this imports torch and transformers."""

from harte_core.shape import Shape
from harte_core.training.overrides import overridden, with_objective_of
from harte_core.training.profiles import PROFILES
from harte_core.training.recipe import Recipe
from harte_core.training.run import Corpus, train

__all__ = ["PROFILES", "Corpus", "Recipe", "Shape", "overridden", "train", "with_objective_of"]
