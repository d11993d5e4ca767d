"""Bytes as text."""

from pathlib import Path

import charset_normalizer

from harte_core import HarteError


def decode_text(content: bytes, path: Path) -> str:
    """Tables, text and settings, as Chinese Excel and Windows save them."""
    match = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "gb18030", "utf_16"], threshold=1.0
    ).best()
    if match is None:
        raise HarteError(f"{path} is not text in UTF-8, GB18030 or UTF-16")
    return str(match)
