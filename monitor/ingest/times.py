"""The feeds' spellings of a time."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime

BEIJING = timezone(timedelta(hours=8))

_EPOCH = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")
_COMPACT = re.compile(r"(\d{8})(\d{4}(?:\d\d)?)")
_YEAR_FIRST = re.compile(
    r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?"
    r"(?:\s*(\d{1,2})[:时](\d{1,2})分?(?::?(\d{1,2})秒?)?)?"
)


def parse_time(text: str) -> datetime:
    """The moment in UTC. A time with no zone is Beijing's. Raises `ValueError`."""
    moment = _parse(unicodedata.normalize("NFKC", text).strip())
    if not 1980 <= moment.year <= 2200:
        raise ValueError(f"the year {moment.year} is out of range")
    return moment.replace(tzinfo=moment.tzinfo or BEIJING).astimezone(UTC)


def _parse(text: str) -> datetime:
    if match := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(match[1]), UTC)
    if match := _COMPACT.fullmatch(text):
        return datetime.fromisoformat(f"{match[1]}T{match[2]}")
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, minute, second = map(int, match.groups("0"))
        return datetime(year, month, day, hour, minute, second, tzinfo=BEIJING)
    if text[:4].isdigit():
        return datetime.fromisoformat(text)
    # To RFC 822, CST is America's Central time and -0000 is UTC.
    return parsedate_to_datetime(text.replace("CST", "+0800").replace("-0000", "+0000"))


def beijing_text(moment: datetime | None) -> str | None:
    """ISO 8601 in Beijing time, as all output carries it."""
    return moment.astimezone(BEIJING).isoformat(timespec="seconds") if moment else None
