"""HARTE, a hierarchical multi-label classifier for Chinese financial risk news.

    from harte_core import Classifier

    model = Classifier.load()
    model.classify(["某公司公告，未能按期兑付债券本息。"])[0].labels

Training is in `harte_core.training`, which imports torch. Nothing here does unless a GPU serves.
"""

from harte_core.bundle import STARTER, Bundle, model_taxonomy, model_version
from harte_core.classifier import Classifier, Prediction, Route
from harte_core.errors import DamagedModelError, HarteError
from harte_core.evaluation import Evaluation, evaluate
from harte_core.examples import Example, distinct_labels
from harte_core.reader import Mode
from harte_core.report import html_report, shown
from harte_core.runtime import Device
from harte_core.taxonomy import SEVERITIES, Label, Severity, Taxonomy, path_labels
from harte_core.text import normalise, plain_text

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
