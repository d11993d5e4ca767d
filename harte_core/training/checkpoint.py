"""A run's weights and optimiser state, kept in safetensors so that resuming unpickles nothing."""

from collections import defaultdict
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn


def save_checkpoint(
    path: Path, task: nn.Module, optimiser: torch.optim.Optimizer | None, step: int
) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in task.state_dict().items()}
    for number, state in optimiser.state_dict()["state"].items() if optimiser else ():
        tensors |= {f"{number}/{name}": tensor for name, tensor in state.items()}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    partial = path.with_suffix(".partial")
    save_file(tensors | {"run/step": torch.tensor(step)}, partial)
    partial.replace(path)


def load_checkpoint(path: Path, task: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    """Restore both, and return the number of steps already taken."""
    parts = _parts(path)
    task.load_state_dict(parts.pop("model"))
    step = int(parts.pop("run")["step"])
    state = {int(number): tensors for number, tensors in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return step


def load_average(paths: list[Path], task: nn.Module) -> None:
    """Give `task` the mean of several checkpoints' weights."""
    states = [_parts(path)["model"] for path in paths]
    task.load_state_dict({name: sum(s[name] for s in states) / len(states) for name in states[0]})


def _parts(path: Path) -> dict[str, dict[str, Tensor]]:
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in load_file(path).items():
        owner, name = key.split("/")
        parts[owner][name] = tensor
    return parts
