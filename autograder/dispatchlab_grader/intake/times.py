"""Reads the time at which something was handed in."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError


def read_timestamp(text: str) -> tuple[datetime | None, str]:
    """Read a timestamp whose year comes first. If its zone is unknown, give its name too."""
    named = re.fullmatch(r"(.*\d) +([A-Za-z][\w/]*)", text)
    try:
        time = datetime.fromisoformat(named[1] if named else re.sub(r" (?=[-+]\d)", "", text))
    except ValueError:
        return None, ""
    if not named or time.tzinfo:
        return plausible(time.replace(tzinfo=time.tzinfo or UTC)), ""
    try:
        return plausible(time.replace(tzinfo=ZoneInfo(named[2]))), ""
    except (ZoneInfoNotFoundError, OSError):
        return plausible(time), named[2]


def plausible(time: datetime) -> datetime | None:
    return time if 1970 < time.year < 9000 else None
