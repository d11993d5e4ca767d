from .bundle import Bundle, model_taxonomy
from .choices import SEVERITIES, Device, Mode, Severity
from .classifier import Classifier, Prediction, Route
from .errors import DamagedModelError, HarteError
from .evaluation import Evaluation, evaluate
from .examples import Example, distinct_labels
from .manifest import STARTER, model_version
from .report import html_report, shown
from .taxonomy import Label, Taxonomy, path_labels
from .text import normalise, plain_text

__all__ = [
    "SEVERITIES",
    "STARTER",
    "Bundle",
    "Classifier",
    "DamagedModelError",
    "Device",
    "Evaluation",
    "Example",
    "HarteError",
    "Label",
    "Mode",
    "Prediction",
    "Route",
    "Severity",
    "Taxonomy",
    "distinct_labels",
    "evaluate",
    "html_report",
    "model_taxonomy",
    "model_version",
    "normalise",
    "path_labels",
    "plain_text",
    "shown",
]
