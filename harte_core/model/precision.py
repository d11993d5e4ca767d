"""Where a network may compute in bfloat16."""

import torch

from harte_core.model.harte import Harte


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware has it. Torch also emulates it, over 100 times slower."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def reduced_precision(device: torch.device) -> torch.autocast:
    """For training."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device))


def halved(model: Harte) -> Harte:
    """For serving: `model`, changed in place. Its BiLSTM and decoder stay in float32."""
    for stack in filter(None, [model.trunk, *model.encoders]):
        for name, part in stack.named_children():
            if name != "fusion":
                part.bfloat16()
    return model
