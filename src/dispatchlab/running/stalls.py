"""Tells the time that a cell has had from the time that the machine kept from it."""

import asyncio
import contextlib
import time
from typing import Self

import psutil

# A look that was due in a moment, and came this much later, means that everything stood still.
_STALL_SECONDS = 2
# A cell that has been kept waiting for this many times its allowance is given up on.
_PATIENCE = 4
_READY_TO_RUN = (psutil.STATUS_RUNNING, psutil.STATUS_STOPPED, psutil.STATUS_DISK_SLEEP)


class Allowance:
    """One cell's time. While its kernel waits for a processor, or all is paused, none is used.

    Attributes:
        is_starved: Whether it was ended before the cell had had it.
    """

    def __init__(self, pid: int, seconds: float) -> None:
        self.seconds = seconds
        self.is_starved = False
        self._pid = pid
        self._used = self._passed = 0.0
        self._last_look = time.monotonic()
        self._computed: float | None = None

    def is_used_up(self) -> bool:
        """Count the time since the last call, which should be under a second ago."""
        now = time.monotonic()
        passed = had = min(now - self._last_look, _STALL_SECONDS / 2)
        with contextlib.suppress(psutil.Error):
            kernel = psutil.Process(self._pid)
            computed = sum(kernel.cpu_times()[:2])
            if self._computed is not None and kernel.status() in _READY_TO_RUN:
                had = min(passed, computed - self._computed)
            self._computed = computed
        self._last_look, self._used, self._passed = now, self._used + had, self._passed + passed
        self.is_starved = self._used <= self.seconds < self._passed / _PATIENCE
        return self._used > self.seconds or self.is_starved


class StallWatch:
    """A watch for a pause of the whole process, as when a laptop's lid is shut.

    Code under test may have deadlines of its own, which no `Allowance` can hold back.
    """

    def __enter__(self) -> Self:
        self.has_stalled = False
        self._last_look = time.time()
        self._look()
        return self

    def __exit__(self, *exception: object) -> None:
        self._next_look.cancel()
        self.has_stalled |= time.time() - self._last_look > _STALL_SECONDS

    def _look(self) -> None:
        self.has_stalled |= time.time() - self._last_look > _STALL_SECONDS
        self._last_look = time.time()
        self._next_look = asyncio.get_running_loop().call_later(_STALL_SECONDS / 8, self._look)
