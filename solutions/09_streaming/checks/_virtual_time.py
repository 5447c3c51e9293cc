"""An event loop whose clock jumps to the next timer, so no verdict depends on the machine."""

import asyncio
import selectors
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from dispatchlab.checking import require

T = TypeVar("T")

# Each turn of the loop takes a moment, so that code which polls sees time pass.
_TURN = 0.001


class _Clock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[Any]:
        require(timeout is not None, "Your code is waiting for something that will never happen.")
        self.now += timeout or _TURN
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


def run_in_virtual_time(job: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=_Loop) as runner:
        return runner.run(job)
