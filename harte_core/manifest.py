"""A model folder's format, version and digests."""

import json
from pathlib import Path
from typing import Any

from harte_core.errors import DamagedModelError

FORMAT = 2
STARTER = Path(__file__).parent / "starter"


def model_version(folder: Path) -> str:
    """A model's version, without loading it."""
    return str(read_manifest(folder)["version"])


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
    except (OSError, ValueError) as error:
        raise DamagedModelError(f"{folder} is not a model folder: {error}") from error
    match manifest:
        case {"format": int(found)} if found != FORMAT:
            cure = "upgrade harte-monitor" if found > FORMAT else "train it again"
            raise DamagedModelError(f"{folder} has model format {found}: {cure}")
        case {"format": int(), "version": str(), "sha256": dict()}:
            return dict(manifest)
    raise DamagedModelError(f"{folder} is not a model folder: its manifest.json is incomplete")
