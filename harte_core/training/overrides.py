"""Changing a recipe's settings by name."""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from harte_core.errors import HarteError
from harte_core.training.recipe import Recipe

_SHARES = ("_share", "synonyms", "shuffling", "momentum", "ramp")
_POSITIVE = (
    *(
        "student.epochs",
        "batch_tokens",
        "temperature",
        "longest_span",
        "matched_every",
        "scratch_layers",
    ),
    *("width", "heads", "head_size", "feed_forward", "projection", "positions", "window"),
)


def overridden(recipe: Recipe, assignments: Iterable[str]) -> Recipe:
    """`recipe` with each `section.name=value`. A list is written with commas."""
    tree = asdict(recipe)
    places = _places(tree)
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if name not in places or not equals:
            close = get_close_matches(name, places, 1) or ["losses.instance"]
            raise HarteError(f"cannot set {assignment!r}: write it like {close[0]}=VALUE")
        section, key = places[name]
        items = [item.strip() for item in value.split(",") if item.strip()]
        section[key] = items if isinstance(section[key], tuple | list) else value
    try:
        result = TypeAdapter(Recipe).validate_python(tree)
    except ValidationError as error:
        fault = error.errors()[0]
        raise HarteError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    for name, (section, key) in _places(asdict(result)).items():
        if isinstance(number := section[key], int | float):
            most = 1 if name.endswith(_SHARES) else 1e9
            if not 0 <= number <= most or (not number and name.endswith(_POSITIVE)):
                raise HarteError(f"{name} cannot be {json.dumps(number)}")
    return result


def _places(tree: dict[str, Any], prefix: str = "") -> dict[str, tuple[dict[str, Any], str]]:
    """For each dotted name, the dictionary that holds it and its key there."""
    places: dict[str, tuple[dict[str, Any], str]] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            places |= _places(value, f"{prefix}{key}.")
        else:
            places[prefix + key] = (tree, key)
    return places


def with_objective_of(folder: Path, recipe: Recipe) -> Recipe:
    """`recipe` with the losses and calibration that the model in `folder` was made with."""
    try:
        theirs = TypeAdapter(Recipe).validate_json((folder / "recipe.json").read_bytes())
    except ValidationError as error:
        raise HarteError(f"{folder / 'recipe.json'}: {error.errors()[0]['msg']}") from None
    return replace(recipe, losses=theirs.losses, calibration=theirs.calibration)
