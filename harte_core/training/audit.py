"""What is wrong with a labelled set, said before any training starts."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import structlog

from harte_core.examples import Example
from harte_core.taxonomy import Taxonomy
from harte_core.text import normal_text

_THIN = 10

log = structlog.get_logger()


def without_shared(rows: Sequence[Example], others: Sequence[Example], name: str) -> list[Example]:
    """`rows` less those whose text is among `others`, which would flatter any measure of them."""
    taken = {normal_text(row.text) for row in others}
    kept = [row for row in rows if normal_text(row.text) not in taken] if taken else list(rows)
    if len(kept) < len(rows):
        log.warning(f"rows shared with the {name} are left out", rows=len(rows) - len(kept))
    return kept


def report_classes(rows: Sequence[Example], taxonomy: Taxonomy) -> None:
    counts = Counter(key for row in rows for label in row.labels for key in taxonomy.lineage(label))
    targets = [taxonomy.keys[i] for i in taxonomy.targets]
    if empty := [key for key in targets if not counts[key]]:
        log.warning("labels with no training rows", labels=empty)
    if thin := [key for key in targets if 0 < counts[key] < _THIN]:
        log.warning(f"labels with fewer than {_THIN} training rows", labels=thin)
    if all(row.labels for row in rows):
        log.warning("every row has a label, so the model will not know news that has none")
    answers = defaultdict(set)
    for row in rows:
        answers[row.text].add(frozenset(row.labels))
    if torn := [text for text, labels in answers.items() if len(labels) > 1]:
        log.warning("texts that come with different labels", texts=len(torn), first=torn[0][:40])
