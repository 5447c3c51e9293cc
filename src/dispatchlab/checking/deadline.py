"""Runs a learner's code so that nothing it does can hang or end the notebook.

It runs in a thread, which works on every platform and leaves room for its own event loop.
"""

import asyncio
import contextvars
import ctypes
import inspect
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

DEFAULT_SECONDS = 2.5
# The limit is on processor time, so a busy machine costs no marks. Waiting gets this much longer.
WAITING_FACTOR = 3
_TICK = 0.05


class Stop(KeyboardInterrupt):
    """Raised inside code that ran out of time. `except Exception`, pytest and asyncio let it by."""


class _Park(BaseException):
    """For code that catches `Stop` and carries on: creating this exception never returns."""

    def __init__(self) -> None:
        threading.Event().wait()


@dataclass
class Ending:
    value: Any = None
    error: BaseException | None = None
    stuck_at: list[tuple[FrameType, int]] | None = None


def run_with_deadline(job: Callable[[], object], seconds: float = DEFAULT_SECONDS) -> Ending:
    """Call `job`, and await what it returns if that can be awaited."""
    run = Ending()

    def work() -> None:
        try:
            value = job()
            run.value = asyncio.run(_awaited(value)) if inspect.isawaitable(value) else value
        except BaseException as error:
            run.error = error

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    thread.start()
    try:
        stuck_at = _wait(thread, seconds)
    finally:
        _stop(thread)
    return run if stuck_at is None else Ending(stuck_at=stuck_at)


async def _awaited(value: Awaitable[object]) -> object:
    return await value


def _wait(thread: threading.Thread, seconds: float) -> list[tuple[FrameType, int]] | None:
    used = 0.0
    while True:
        processor, wall = time.process_time(), time.monotonic()
        thread.join(_TICK)
        frame = sys._current_frames().get(thread.ident or 0)
        if frame is None or not thread.is_alive():
            return None
        spent = max(time.process_time() - processor, (time.monotonic() - wall) / WAITING_FACTOR)
        # Importing an SDK takes seconds that are no fault of the answer's.
        files = (f.f_code.co_filename for f, _ in traceback.walk_stack(frame))
        used += spent / 20 if any("importlib._bootstrap" in name for name in files) else spent
        if used > seconds:
            return list(traceback.walk_stack(frame))[::-1]


def _stop(thread: threading.Thread) -> None:
    for exception in (Stop, Stop, Stop, Stop, _Park):
        if thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(exception)
            )
            thread.join(2 * _TICK)
