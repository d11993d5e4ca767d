"""A whole worker, in which answers that the model gave earlier take the model's place."""

import os
from collections.abc import Sequence
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path
from threading import Event
from typing import Any
from unittest.mock import patch

from benchmarks.speed.news import News
from benchmarks.speed.timing import seconds
from harte_core import Classifier, Mode, Prediction
from monitor.alerts.channels import configured_channels
from monitor.alerts.telling import Telling
from monitor.config import Settings
from monitor.logs import configure_logs
from monitor.service import serve


class _Recorded:
    def __init__(self, texts: list[str]) -> None:
        model = Classifier.load(device="cpu")
        self.version, self.taxonomy, self.runtime = model.version, model.taxonomy, model.runtime
        self._answers = dict(zip(texts, model.classify(texts), strict=True))

    def classify(self, texts: Sequence[str], mode: Mode) -> list[Prediction]:
        return [self._answers[text] for text in texts]


@cache
def _recorded(news: News) -> _Recorded:
    return _Recorded(news.texts)


def replay_seconds(harte: Any, news: News, source: Path | None) -> float:
    """Until the worker has stored `source`, or else Kafka's topic, and sent its alerts."""
    Telling.of.cache_clear()
    with (
        patch.dict(os.environ, harte.env, clear=True),
        patch.object(Classifier, "load", return_value=_recorded(news)),
        (harte.folder / "replay.log").open("w") as log,
        redirect_stderr(log),
    ):
        settings = Settings()
        configure_logs(settings.log)
        channels = configured_channels(settings.alerts)
        return seconds(
            lambda: serve(settings, channels, Event(), path=source, once=True, as_live=True)
        )
