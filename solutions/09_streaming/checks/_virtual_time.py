"""An event loop whose clock jumps to the next timer, so no verdict depends on the machine."""

import asyncio
import selectors
import threading
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar
from unittest import mock

from dispatchlab.checking import require

T = TypeVar("T")

# Each turn of the loop takes a moment, so that code which polls sees time pass. The moment grows
# with the time so far, or polling through a long wait would take too many turns.
_TURN = 0.001
_TURN_PER_SECOND = 0.0005


class _Clock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[Any]:
        require(timeout is not None, "Your code is waiting for something that will never happen.")
        self.now += timeout or max(_TURN, self.now * _TURN_PER_SECOND)
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _Clock()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> Any:  # type: ignore[override]
        """Without a thread, which would race the clock."""

        async def inline() -> Any:
            return func(*args)

        return self.create_task(inline())


def _following(loop: asyncio.AbstractEventLoop, real: Callable[[], float]) -> Callable[[], float]:
    """Make a clock that keeps the loop's time in this thread, and real time in any other."""
    thread, start = threading.get_ident(), real()
    return lambda: start + loop.time() if threading.get_ident() == thread else real()


def run_in_virtual_time(job: Coroutine[Any, Any, T]) -> T:
    """Run a job to its end. The clocks of `time` jump too, as an answer may count down on one."""
    with asyncio.Runner(loop_factory=_Loop) as runner:
        clocks: dict[str, Any] = {
            name: _following(runner.get_loop(), getattr(time, name))
            for name in ("monotonic", "perf_counter", "time")
        }
        with mock.patch.multiple(time, **clocks):
            return runner.run(job)
