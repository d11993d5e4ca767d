"""The values that settings and options choose among."""

from typing import Literal, get_args

Mode = Literal["fast", "full"]
Device = Literal["auto", "cpu", "cuda"]
Severity = Literal["low", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
