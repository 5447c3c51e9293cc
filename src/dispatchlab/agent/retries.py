"""Asks the model again when a request failed in a way that may pass."""

import asyncio
import contextlib
import json
import random
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from dispatchlab.agent.streams import StreamCut

T = TypeVar("T")


@dataclass(frozen=True)
class Retry:
    """Exponential backoff with jitter. Give the SDK client `max_retries=0`, or both will retry."""

    attempts: int = 3
    first_delay: float = 0.5
    max_delay: float = 60
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    jitter: Callable[[], float] = random.random

    async def run(self, request: Callable[[], Awaitable[T]]) -> T:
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
    status = getattr(error, "status_code", 0)
    if status >= 400:
        return status in (408, 409, 429) or status >= 500
    # An SDK that was never imported cannot have raised this, and importing it takes seconds.
    sdks = [sys.modules[name] for name in ("openai", "anthropic") if name in sys.modules]
    # With no error status, an APIError is a lost connection or an error event inside a stream.
    return isinstance(error, (StreamCut, json.JSONDecodeError, *(sdk.APIError for sdk in sdks)))


def _retry_after(error: Exception) -> float | None:
    headers = getattr(getattr(error, "response", None), "headers", {})
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with contextlib.suppress(KeyError, ValueError):
            return max(0, float(headers[name]) * unit)
    return None
