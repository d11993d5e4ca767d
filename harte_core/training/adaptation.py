"""What a model that is trained further keeps of its labels, gate and cuts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import structlog
from numpy.typing import NDArray

from harte_core.bundle import Bundle
from harte_core.errors import HarteError
from harte_core.examples import Example
from harte_core.gate import Gate
from harte_core.metrics import Table
from harte_core.taxonomy import Taxonomy
from harte_core.thresholds import Thresholds
from harte_core.training.gate import cross_fit, feature_matrix, fit_gate, safe_cut

_EVENTS_TO_RECALIBRATE = 300
_ROWS_TO_TRUST_A_MARGIN = 100

log = structlog.get_logger()


def _targets(taxonomy: Taxonomy) -> list[str]:
    return [taxonomy.keys[i] for i in taxonomy.targets]


def taught(parent: Bundle, taxonomy: Taxonomy, rows: Sequence[Example]) -> Table:
    """For each label, whether it is trained. One of `parent`'s that no row names is left alone."""
    named = taxonomy.encode([(*row.labels, *row.negated) for row in rows]).any(0)
    return np.logical_or(named, [key not in parent.taxonomy.index for key in taxonomy.keys])


def adapted_taxonomy(parent: Bundle, taxonomy: Taxonomy, rows: Sequence[Example]) -> Taxonomy:
    """`taxonomy`, in which a label that has gained children can still be given by itself."""
    before, trained = parent.taxonomy, taught(parent, taxonomy, rows)
    kept = [key for key in taxonomy.keys if key in before.index]
    untrained = [key for key in kept if not trained[taxonomy.index[key]]]
    if moved := [key for key in untrained if taxonomy.lineage(key) != before.lineage(key)]:
        raise HarteError(f"labels that move in the tree need rows: {', '.join(moved[:10])}")
    new = [label for label in taxonomy.labels if label.key not in before.index]
    if new or len(kept) < len(before):
        log.info("the labels change", kept=len(kept), new=len(new), dropped=len(before) - len(kept))
    if unopposed := [key for key in untrained if taxonomy[key].parent in {n.parent for n in new}]:
        log.warning(
            "add rows of these labels, or a new one may be given with them", labels=unopposed
        )
    return taxonomy.allowing(_targets(before))


def adapted_gate(
    parent: Bundle, texts: Sequence[str], labels: Table, taxonomy: Taxonomy
) -> tuple[Gate, NDArray[np.float32]]:
    """As `fit_gate`, keeping the margins that `parent` has. Its cut falls to pass these events."""
    gate, before, after = parent.gate, _targets(parent.taxonomy), _targets(taxonomy)
    if not set(before) & set(after):
        return fit_gate(texts, labels, taxonomy)
    columns = [0, *(1 + before.index(key) if key in before else 0 for key in after)]
    new = np.array([False, *(key not in before for key in after)])
    truth = labels[:, taxonomy.targets][:, new[1:]]
    matrix = feature_matrix(texts, gate.grams, gate.idf, bool(gate.by_word))
    weights, bias = gate.weights[:, columns].astype(np.float32), gate.bias[columns]
    margins = matrix @ weights + bias
    weights[:, new], bias[new], margins[:, new] = cross_fit(matrix, truth)
    trusted = (truth.sum(0) >= _ROWS_TO_TRUST_A_MARGIN).all()
    cut = min(float(gate.cut), safe_cut(margins, labels, taxonomy)) if trusted else -np.inf
    rates = dict(zip(parent.taxonomy.keys, gate.quiet_scores, strict=True))
    quiet = np.array([rates.get(key, gate.quiet_scores.min()) for key in taxonomy.keys])
    return replace(
        gate,
        weights=np.ascontiguousarray(weights, np.float16),
        bias=bias,
        cut=np.array(cut, np.float32),
        quiet_scores=(quiet[:, None] * taxonomy.ancestry).max(0),
    ), margins


def kept_thresholds(
    parent: Bundle, taxonomy: Taxonomy, held: Sequence[Example]
) -> Thresholds | None:
    """`parent`'s, unless it shares no label or the `held` rows speak for most of those it does."""
    before, after = _targets(parent.taxonomy), _targets(taxonomy)
    shared, events = set(before) & set(after), [key for row in held for key in row.labels]
    enough = len(events) >= _EVENTS_TO_RECALIBRATE and 2 * len(shared & set(events)) > len(shared)
    if enough or not shared:
        return None
    if isinstance(cuts := parent.thresholds.label, list):
        by_key, usual = dict(zip(before, cuts, strict=True)), float(np.median(cuts))
        return replace(parent.thresholds, label=[by_key.get(key, usual) for key in after])
    return parent.thresholds
