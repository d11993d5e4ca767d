"""Back-translation through two Marian models, kept in a file so that it is done once."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import structlog
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from harte_core.errors import HarteError
from harte_core.text import normalise

_BATCH = 32

log = structlog.get_logger()


def back_translate(
    texts: Sequence[str], translators: Sequence[str], cache: Path, device: torch.device
) -> dict[str, str]:
    """Each text's translation by every one of `translators` in turn."""
    # A line that a kill cut short has no end, and is done again.
    lines = cache.read_bytes().split(b"\n")[:-1] if cache.exists() else []
    done: dict[str, str] = dict(map(json.loads, lines))
    due = sorted(set(texts) - set(done), key=lambda text: (len(text), text))
    if not due:
        return done
    pairs = [_load(name, device) for name in translators]
    with cache.open("ab") as file:
        file.truncate(sum(len(line) + 1 for line in lines))
        for start in range(0, len(due), _BATCH):
            log.info("back-translating", texts=start, of=len(due))
            batch = results = due[start : start + _BATCH]
            for tokenizer, model in pairs:
                inputs = tokenizer(results, padding=True, truncation=True, return_tensors="pt")
                ids, mask = (inputs[name].to(device) for name in ("input_ids", "attention_mask"))
                longest = min(2 * ids.shape[1] + 8, model.config.max_position_embeddings)
                output = model.generate(ids, attention_mask=mask, max_length=longest)
                results = tokenizer.batch_decode(output, skip_special_tokens=True)
            for text, result in zip(batch, map(normalise, results), strict=True):
                done[text] = result
                file.write(json.dumps([text, result]).encode() + b"\n")
            file.flush()
    return done


def _load(name: str, device: torch.device) -> tuple[Any, Any]:
    try:
        model: Any = AutoModelForSeq2SeqLM.from_pretrained(name, use_safetensors=True)
        return AutoTokenizer.from_pretrained(name), model.to(device)
    except (OSError, ValueError) as error:
        raise HarteError(f"cannot load the translator {name!r}: {error}") from error
