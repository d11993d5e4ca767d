"""How well a model does on labelled texts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import structlog

from harte_core import metrics
from harte_core.choices import Mode
from harte_core.classifier import Classifier
from harte_core.examples import Example, resolved
from harte_core.metrics import f1, macro_f1, precision, share

_HMD_CUT = 0.15

log = structlog.get_logger()


class Evaluation:
    """A model's answers beside the right ones. `truth`, `given` and `scores` are of the targets."""

    def __init__(self, model: Classifier, examples: Sequence[Example], mode: Mode = "fast") -> None:
        self.version, self.taxonomy, self.mode = model.version, model.taxonomy, mode
        self.examples = resolved(examples, self.taxonomy)
        self.predictions = model.classify([example.text for example in examples], mode)
        self._truth = self.taxonomy.encode([example.labels for example in self.examples])
        self._given = self.taxonomy.encode([p.labels for p in self.predictions])
        self._scores = np.array([list(p.scores.values()) for p in self.predictions])
        targets = self.taxonomy.targets
        self.truth, self.given = self._truth[:, targets], self._given[:, targets]
        self.scores = self._scores[:, targets]
        if vague := int((self._truth.any(1) & ~self.truth.any(1)).sum()):
            log.warning("rows with only a category count as having no event", rows=vague)
        self.wrong = (self.truth != self.given).any(1)
        self.uncertainty = np.array([p.uncertainty for p in self.predictions])
        self.routes = np.array([p.route for p in self.predictions])

    def measures(self) -> dict[str, Any]:
        """As docs/evaluation.md defines them; None where one is undefined."""
        truth, given, routes, taxonomy = self.truth, self.given, self.routes, self.taxonomy
        targets = [taxonomy.labels[i] for i in taxonomy.targets]
        negated = taxonomy.encode([row.negated for row in self.examples])[:, taxonomy.targets]
        critical = truth[:, taxonomy.critical_targets].any(1)
        return {
            "model_version": self.version,
            "mode": self.mode,
            "rows": len(self.examples),
            "macro_f1": macro_f1(truth, given),
            "micro_f1": f1(truth, given),
            "hamming_loss": share(truth != given),
            "coverage_error": metrics.coverage_error(truth, self.scores),
            "ece": metrics.calibration_error(truth, self.scores),
            "uncertainty_auroc": metrics.auroc(self.wrong, self.uncertainty),
            "review_share": share(routes == "review"),
            "alert_precision": share((truth & given)[routes == "alert"].sum(1) > 0),
            "event_recall": share(routes[truth.any(1)] != "none"),
            "critical_recall": share(routes[critical] != "none"),
            "negated_given": share(given[negated & ~truth]),
            **self._tree_measures(),
            "labels": {
                label.key: {
                    "rows": int(true.sum()),
                    "precision": precision(true, said),
                    "recall": precision(said, true),
                    "f1": f1(true, said),
                }
                for label, true, said in zip(targets, truth.T, given.T, strict=True)
            },
        }

    def _tree_measures(self) -> dict[str, float | None]:
        truth, given, ancestry = self._truth, self._given, self.taxonomy.ancestry
        finest, probable = (
            metrics.without_ancestors(table, ancestry) for table in (truth, self._scores > _HMD_CUT)
        )
        return {
            "macro_f1_all_levels": macro_f1(truth, given),
            # Of the scores: the labels come with their ancestors by construction.
            "hc_score": metrics.hc_score(self._scores >= 0.5, ancestry),
            "h_precision": precision(truth, given),
            "h_recall": precision(given, truth),
            "h_f1": f1(truth, given),
            "exact_match": share(~self.wrong),
            "hmd_score": metrics.hmd_score(finest, probable, ancestry),
        }


def evaluate(model: Classifier, examples: Sequence[Example], mode: Mode = "fast") -> dict[str, Any]:
    return Evaluation(model, examples, mode).measures()
