"""Logs, ours and the libraries', on standard error."""

import logging
import sys

import structlog
from structlog.typing import Processor

from monitor.config import LogSettings

ALERT_LOG = "monitor.alerts.log"


def configure_logs(settings: LogSettings) -> None:
    stamps: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso"),
    ]
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            *stamps,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    renderer: Processor = (
        structlog.processors.JSONRenderer(ensure_ascii=False)
        if settings.format == "json"
        else structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(), sort_keys=False, repr_native_str=True, pad_event_to=0
        )
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=stamps,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                # A plain traceback: the rich one shows local variables, and so passwords.
                structlog.processors.format_exc_info,
                renderer,
            ],
        )
    )
    # Libraries stay at errors whatever the level: httpx logs URLs, tokens included, at INFO.
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    # It reports a missing topic ten times a second. The Kafka source does so more calmly.
    logging.getLogger("kafka.cluster").setLevel(logging.CRITICAL)
    for package in ("monitor", "harte_core"):
        logging.getLogger(package).setLevel(settings.level.upper())
    logging.getLogger(ALERT_LOG).setLevel(logging.INFO)
