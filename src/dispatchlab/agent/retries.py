"""Retries for a request to the model that failed in a way that may pass."""

import asyncio
import contextlib
import json
import random
import sys
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

from dispatchlab.agent.streams import StreamCut

T = TypeVar("T")

# With no error status, each of these is a lost connection or an error event inside a stream.
_LOST = {
    "openai": "APIError",
    "anthropic": "APIError",
    "httpx": "TransportError",
    "httpx2": "TransportError",
}


@dataclass(frozen=True)
class Retry:
    """A policy for repeating a failed request, with exponential backoff and jitter.

    Give the SDK client `max_retries=0`, or both will retry.

    Attributes:
        attempts: The most requests to make, counting the first.
        first_delay: The seconds to wait after the first failure. Each later wait is doubled.
        max_delay: The longest wait. If the server asks for a longer one, the error is raised.
        sleep: The function that waits. A test can pass a fake clock's.
        jitter: A source of numbers from 0 to 1, which shorten a wait by up to a quarter.
    """

    attempts: int = 3
    first_delay: float = 0.5
    max_delay: float = 60
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    jitter: Callable[[], float] = random.random

    async def run(self, request: Callable[[], Awaitable[T]]) -> T:
        """Await `request()` until it succeeds, fails for good, or has used all its attempts."""
        for failures in range(self.attempts - 1):
            try:
                return await request()
            except Exception as error:
                wait = _retry_after(error)
                if not _may_pass(error) or (wait or 0) > self.max_delay:
                    raise
                if wait is None:
                    backoff = min(self.first_delay * 2**failures, self.max_delay)
                    wait = backoff * (1 - self.jitter() / 4)
                await self.sleep(wait)
        return await request()


def _may_pass(error: Exception) -> bool:
    """Say whether the same request could succeed if it were made again."""
    status = getattr(error, "status_code", None) or 0
    if status >= 400:
        if (advice := _headers(error).get("x-should-retry")) in ("true", "false"):
            return advice == "true"
        if getattr(error, "code", None) == "insufficient_quota":
            return False
        return status in (408, 409, 429) or status >= 500
    # A library that was never imported cannot have raised this, and importing it takes seconds.
    lost = [getattr(sys.modules[name], kind) for name, kind in _LOST.items() if name in sys.modules]
    return isinstance(error, (StreamCut, json.JSONDecodeError, *lost))


def _retry_after(error: Exception) -> float | None:
    """Return the seconds that the server asked us to wait, if it did."""
    headers = _headers(error)
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with contextlib.suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) >= 0:
                return seconds
    if date := parsedate_tz(headers.get("retry-after", "")):
        with contextlib.suppress(OverflowError, ValueError):
            return max(0, mktime_tz(date) - time.time())
    return None


def _headers(error: Exception) -> Mapping[str, str]:
    return getattr(getattr(error, "response", None), "headers", {})
