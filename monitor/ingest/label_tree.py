"""A taxonomy as users write it: a table, a list of paths, or a model's own taxonomy.json."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import structlog
from pydantic import TypeAdapter, ValidationError

from harte_core import (
    SEVERITIES,
    STARTER,
    Bundle,
    Example,
    HarteError,
    Label,
    Taxonomy,
    distinct_labels,
    model_taxonomy,
    normalise,
    path_labels,
)
from monitor.encoding import decode_text
from monitor.ingest.tables import BadRow, table_rows

log = structlog.get_logger()


def read_taxonomy(path: Path) -> Taxonomy:
    """docs/training.md describes the forms."""
    if path.suffix.lower() == ".json":
        try:
            listed = TypeAdapter(list[Label]).validate_json(
                path.read_bytes().lstrip(b"\xef\xbb\xbf")
            )
        except ValidationError as error:
            fault = error.errors()[0]
            where = "".join(f"[{part!r}]" for part in fault["loc"])
            raise HarteError(f"{path}{where} is not as in taxonomy.json: {fault['msg']}") from None
        return _tree(listed, path)
    labels: dict[str, Label] = {}
    spellings: dict[str, str] = {}
    stated: set[str] = set()
    for line, row in _rows(path):
        try:
            *implied, label = _labels(row, labels)
            if label.key in stated:
                raise HarteError(f"{label.key!r} is listed twice")
            for node in (*implied, label):
                first = spellings.setdefault(normalise(node.key).rstrip(".。"), node.key)
                if first != node.key:
                    raise HarteError(f"{node.key!r} is also spelt {first!r}")
                if labels.setdefault(node.key, node).parent != node.parent:
                    raise HarteError(f"{node.key!r} has two places in the tree")
        except HarteError as error:
            raise HarteError(f"{path}, line {line}: {error}") from None
        stated.add(label.key)
        labels[label.key] = label
    return _tree(list(labels.values()), path)


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text = decode_text(path.read_bytes(), path)
    lines = [line.strip() for line in text.splitlines()]
    is_table = any("\t" in line or line.lower() == "label" for line in lines)
    if path.suffix.lower() == ".txt" and not is_table:
        yield from ((number, {"label": line}) for number, line in enumerate(lines, 1) if line)
        return
    for number, row in table_rows(text, str(path), ["label"]):
        if isinstance(row, BadRow):
            raise HarteError(f"{path}, line {number}: {row.reason}")
        yield number, row


def _labels(row: dict[str, str], earlier: dict[str, Label]) -> list[Label]:
    """The ancestors that a row implies, and then its own label."""
    key, primary = row.get("label"), row.get("primary")
    if not key or ("primary" in row and not primary):
        raise HarteError(f"the `{'primary' if key else 'label'}` cell is empty")
    *implied, label = path_labels(key)
    if primary:
        implied, label = (
            [Label(primary, row.get("primary_zh") or primary)],
            Label(key, key, primary),
        )
    elif parent := row.get("parent"):
        implied, label = [], Label(key, key, parent)
    above = earlier.get(label.parent or "", label)
    severity = normalise(row.get("severity", "")) or above.severity
    if severity not in SEVERITIES:
        raise HarteError(f"severity {severity!r} is not in {SEVERITIES}")
    name = row.get("label_zh") or row.get("name") or label.name
    return [*implied, replace(label, name=name, severity=severity)]


def _tree(labels: list[Label], path: Path) -> Taxonomy:
    """Level by level, in the file's order within each."""
    if not labels:
        raise HarteError(f"{path} has no labels")
    children = defaultdict(list)
    for label in labels:
        children[label.parent].append(label)
    ordered: list[Label] = []
    level = children.pop(None, [])
    while level:
        ordered += level
        below = {child for label in level for child in children.pop(label.key, [])}
        level = [label for label in labels if label in below]
    for parent, (child, *_) in children.items():
        raise HarteError(f"{path}: {parent!r}, the parent of {child.key!r}, leads to no top label")
    return Taxonomy(ordered)


def implied_taxonomy(examples: list[Example], parent: Bundle | None) -> Taxonomy:
    """The starting model's if the rows use it, or else the tree that their own labels make."""
    known = parent.taxonomy if parent else model_taxonomy(STARTER)
    used = distinct_labels(examples)
    found = sum(bool(known.find(label)) for label in used)
    # A model's labels are dropped only if none is used. The starter's may match by chance.
    if 2 * found >= len(used) or (parent and found):
        if found < len(used):
            log.warning("to add labels of your own, list all labels in a file for --taxonomy")
        return known
    log.info("the taxonomy is made of the rows' own labels", labels=len(used))
    return Taxonomy.from_paths(used)
