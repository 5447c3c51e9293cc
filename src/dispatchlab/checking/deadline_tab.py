"""A deadline that is kept without a thread, in a browser's tab. Only `deadline` imports this."""

import asyncio
import sys
from contextvars import copy_context

# These are imported by name, so that a test which patches `time.monotonic` leaves them alone.
from time import monotonic
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any, NoReturn

from dispatchlab.checking.cpython_internals import is_import_machinery
from dispatchlab.checking.deadline_terms import (
    IMPORTING_FACTOR,
    WAITING_FACTOR,
    Job,
    Stack,
    Stop,
    awaited,
)
from dispatchlab.tab import cells, threads, ticks
from dispatchlab.tab.programs import INSTALLED

# A longer gap between two ticks is a computer that slept.
_LONGEST_TICK_SECONDS = 2
_POLITE_STOPS = 4
_monitoring: Any = vars(sys)["monitoring"]
_TOOL = 4


def run_job(job: Job, seconds: float) -> tuple[BaseException | None, Stack | None]:
    """Run a job, and await what it returns. Give its exception, or where it ran out of time."""
    watch, interrupts, error = _Watch(job, seconds), cells.interrupts, None
    with threads.own_threads(), threads.outside_the_event_loop(), ticks.watching(watch.look):
        try:
            copy_context().run(watch.work)
        except BaseException as raised:
            error = raised
    watch.release()
    if cells.interrupts != interrupts:
        raise KeyboardInterrupt
    return (None, watch.stuck_at) if watch.stuck_at else (error, None)


class _Watch:
    """The watch on one job, which stops it once its time is up.

    A tab cannot tell computing from waiting, and computes two or three times as slowly as a
    desktop. So all of its time counts as a desktop counts waiting.
    """

    def __init__(self, job: Job, seconds: float) -> None:
        self.stuck_at: Stack | None = None
        self._job = job
        self._seconds_left = seconds * WAITING_FACTOR
        self._last_look = monotonic()
        self._frame: FrameType | None = None
        self._stops = 0
        self._trapped: set[CodeType] = set()

    def work(self) -> None:
        self._frame = sys._getframe()
        if (pending := self._job()) is not None:
            asyncio.run(awaited(pending))
        threads.let_all_run()

    def look(self, innermost: FrameType) -> None:
        spent = min(monotonic() - self._last_look, _LONGEST_TICK_SECONDS)
        self._last_look = monotonic()
        if not (stack := self._stack_down_to(innermost)):
            return
        if any(is_import_machinery(frame) for frame, _ in stack):
            spent /= IMPORTING_FACTOR
        self._seconds_left -= spent
        if self._seconds_left > 0:
            return
        self.stuck_at = self.stuck_at or stack
        self._stops += 1
        if self._stops > _POLITE_STOPS:
            self._trap([frame.f_code for frame, _ in stack])
        raise Stop

    def release(self) -> None:
        self._frame = None
        for code in self._trapped:
            _monitoring.set_local_events(_TOOL, code, 0)

    def _stack_down_to(self, innermost: FrameType) -> Stack:
        """List the job's frames, outermost first. There are none if it is not the one running."""
        stack = []
        for frame, line in walk_stack(innermost):
            stack.append((frame, line))
            if frame is self._frame:
                return stack[::-1]
        return []

    def _trap(self, codes: list[CodeType]) -> None:
        """Have code that catches `Stop` raise it again, whenever it tries to go round once more."""
        events = _monitoring.events
        if _monitoring.get_tool(_TOOL) is None:
            _monitoring.use_tool_id(_TOOL, "dispatchlab")
            _monitoring.register_callback(_TOOL, events.JUMP, _stop)
            _monitoring.register_callback(_TOOL, events.PY_START, _stop)
        for code in codes:
            if not code.co_filename.startswith((INSTALLED, "<frozen")):
                self._trapped.add(code)
                _monitoring.set_local_events(_TOOL, code, events.JUMP | events.PY_START)


def _stop(*event: object) -> NoReturn:
    raise Stop
