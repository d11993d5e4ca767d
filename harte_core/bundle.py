"""A model as a folder. docs/model.md describes each file."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import safetensors.numpy
from tokenizers import Tokenizer

from harte_core.errors import DamagedModelError
from harte_core.gate import Gate
from harte_core.manifest import FORMAT, read_manifest
from harte_core.screen import Screen
from harte_core.shape import Shape
from harte_core.taxonomy import Label, Taxonomy
from harte_core.thresholds import Thresholds

WEIGHTS_FILE = "weights.safetensors"


@dataclass(frozen=True)
class Bundle:
    """Everything that decides a model's results."""

    shape: Shape
    taxonomy: Taxonomy
    tokenizer: Tokenizer
    weights: bytes
    graph: bytes
    gate: Gate
    thresholds: Thresholds
    screen: Screen | None = None
    version: str = "unsaved"

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Raises `DamagedModelError` unless every file is as it was saved."""
        manifest = read_manifest(folder)

        def read(name: str) -> bytes:
            try:
                content = (folder / name).read_bytes()
            except OSError as error:
                raise DamagedModelError(f"{folder / name}: {error.strerror}") from error
            if hashlib.sha256(content).hexdigest() != manifest["sha256"].get(name):
                raise DamagedModelError(f"{folder / name} has changed since the model was saved")
            return content

        sizes = json.loads(read("shape.json"))
        screen = None
        if "screen.onnx" in manifest["sha256"]:
            screen = Screen(read("screen.onnx"), **json.loads(read("screen.json")))
        return cls(
            shape=Shape(**sizes | {"encoders": tuple(sizes["encoders"])}),
            taxonomy=Taxonomy([Label(**label) for label in json.loads(read("taxonomy.json"))]),
            tokenizer=Tokenizer.from_buffer(read("tokenizer.json")),
            weights=read(WEIGHTS_FILE),
            graph=read("graph.onnx"),
            gate=Gate(**safetensors.numpy.load(read("gate.safetensors"))),
            thresholds=Thresholds(**json.loads(read("thresholds.json"))),
            screen=screen,
            version=manifest["version"],
        )

    def save(self, folder: Path, name: str) -> str:
        """Write the files and return the version: `name` and a digest of them all."""
        files = {
            "shape.json": to_json(asdict(self.shape)),
            "taxonomy.json": to_json([asdict(label) for label in self.taxonomy.labels]),
            "tokenizer.json": self.tokenizer.to_str().encode(),
            WEIGHTS_FILE: self.weights,
            "graph.onnx": self.graph,
            "gate.safetensors": safetensors.numpy.save(asdict(self.gate)),
            "thresholds.json": to_json(asdict(self.thresholds)),
        }
        if self.screen:
            files["screen.onnx"] = self.screen.graph
            files["screen.json"] = to_json({"cut": self.screen.cut})
        digests = {file: hashlib.sha256(content).hexdigest() for file, content in files.items()}
        version = f"{name}-{hashlib.sha256(to_json(digests)).hexdigest()[:8]}"
        files["manifest.json"] = to_json({"format": FORMAT, "version": version, "sha256": digests})
        folder.mkdir(parents=True, exist_ok=True)
        for file, content in files.items():
            (folder / file).write_bytes(content)
        return version


def model_taxonomy(folder: Path) -> Taxonomy:
    return Bundle.load(folder).taxonomy


def to_json(value: object) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=1) + "\n").encode()
