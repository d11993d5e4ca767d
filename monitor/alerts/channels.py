"""Where alerts go."""

from typing import Any, Protocol

import httpx
import structlog

from monitor.config import AlertSettings
from monitor.logs import ALERT_LOG


class DeliveryError(Exception):
    """The channel did not take the alert. The text is stored and logged, so it holds no secret."""


class Channel(Protocol):
    name: str

    def send(self, alert: dict[str, Any]) -> None:
        """Block until the channel has the alert, or raise `DeliveryError`."""


class LogChannel:
    name = "log"

    def send(self, alert: dict[str, Any]) -> None:
        fields = {key: alert[key] for key in ("id", "kind", "severity", "text")}
        structlog.get_logger(ALERT_LOG).warning("alert", **fields)


class WebhookChannel:
    name = "webhook"

    def __init__(self, url: str, timeout: float) -> None:
        self._url = url
        self._client = httpx.Client(timeout=timeout)

    def send(self, alert: dict[str, Any]) -> None:
        headers = {"Idempotency-Key": alert["id"]}
        try:
            response = self._client.post(self._url, json=alert, headers=headers)
        except httpx.HTTPError as error:
            # Only its kind: the error's text may quote the URL, and with it a token.
            raise DeliveryError(type(error).__name__) from None
        if not response.is_success:
            raise DeliveryError(f"HTTP {response.status_code}")
        if code := _refusal(response):
            raise DeliveryError(f"refused with errcode {code}")


def _refusal(response: httpx.Response) -> int:
    """A chat robot's URL answers a message that it will not show with HTTP 200 and an `errcode`."""
    try:
        return int(response.json()["errcode"])
    except (ValueError, LookupError, TypeError):
        return 0


def configured_channels(settings: AlertSettings) -> list[Channel]:
    channels: list[Channel] = [LogChannel()]
    if settings.webhook_url:
        url = str(settings.webhook_url.get_secret_value())
        channels.append(WebhookChannel(url, settings.webhook_timeout_seconds))
    return channels
