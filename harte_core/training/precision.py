"""Where training may compute in bfloat16."""

import torch


def reduced_precision(device: torch.device) -> torch.autocast:
    """Only where the hardware has it. Torch also emulates it, over 100 times slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.autocast(device.type, torch.bfloat16, enabled=bool(native))
