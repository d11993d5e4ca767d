"""How well a model does on labelled texts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from harte_core.classifier import Classifier, Mode
from harte_core.examples import Example, check_examples
from harte_core.metrics import auroc, calibration_error, f1, macro_f1, share


def evaluate(model: Classifier, examples: Sequence[Example], mode: Mode = "fast") -> dict[str, Any]:
    """Measures over the finest labels, as docs/model.md defines them; None if undefined."""
    taxonomy = model.taxonomy
    check_examples(examples, taxonomy)
    predictions = model.classify([example.text for example in examples], mode)
    finest = [taxonomy.labels[i] for i in taxonomy.leaves]
    truth, negated, given = (
        taxonomy.encode(label_sets)[:, taxonomy.leaves]
        for label_sets in (
            [example.labels for example in examples],
            [example.negated for example in examples],
            [prediction.labels for prediction in predictions],
        )
    )
    scores = np.array([[p.scores[label.key] for label in finest] for p in predictions])
    routes = np.array([prediction.route for prediction in predictions])
    uncertainty = np.array([prediction.uncertainty for prediction in predictions])
    critical = truth[:, [label.severity == "critical" for label in finest]].any(1)
    return {
        "model_version": model.version,
        "mode": mode,
        "rows": len(examples),
        "macro_f1": macro_f1(truth, given),
        "micro_f1": f1(truth, given),
        "hamming_loss": share(truth != given),
        "ece": calibration_error(truth, scores),
        "uncertainty_auroc": auroc((truth != given).any(1), uncertainty),
        "review_share": share(routes == "review"),
        "alert_precision": share((truth & given)[routes == "alert"].sum(1) > 0),
        "event_recall": share(routes[truth.any(1)] != "none"),
        "critical_recall": share(routes[critical] != "none"),
        "negated_given": share(given[negated & ~truth]),
        "labels": {
            label.key: {
                "rows": int(true.sum()),
                "precision": share(true[said]),
                "recall": share(said[true]),
                "f1": f1(true, said),
            }
            for label, true, said in zip(finest, truth.T, given.T, strict=True)
        },
    }
