"""HARTE, a hierarchical multi-label classifier for Chinese financial risk news.

    from harte_core import Classifier

    model = Classifier.load()
    model.classify(["某公司公告，未能按期兑付债券本息。"])[0].labels

Training is in `harte_core.training`, which imports torch. Nothing here does unless a GPU serves.
"""

from harte_core.bundle import STARTER, model_taxonomy, model_version
from harte_core.classifier import Classifier, Mode, Prediction
from harte_core.errors import DamagedModelError, HarteError
from harte_core.evaluation import evaluate
from harte_core.examples import Example
from harte_core.runtime import Device
from harte_core.taxonomy import SEVERITIES, Label, Severity, Taxonomy
from harte_core.text import normalise, plain_text
from harte_core.thresholds import Route

__all__ = [
    "SEVERITIES",
    "STARTER",
    "Classifier",
    "DamagedModelError",
    "Device",
    "Example",
    "HarteError",
    "Label",
    "Mode",
    "Prediction",
    "Route",
    "Severity",
    "Taxonomy",
    "evaluate",
    "model_taxonomy",
    "model_version",
    "normalise",
    "plain_text",
]
