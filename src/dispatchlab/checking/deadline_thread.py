"""A deadline that is kept by running the job in a thread. Only `deadline` imports this module.

A thread works on Windows, macOS and Linux alike, and leaves room for the job's own event loop.
"""

# These are imported by name, so that a test which patches `time.monotonic` leaves them alone.
from asyncio import run
from contextvars import copy_context
from threading import Event, Thread
from time import monotonic, process_time

from dispatchlab.checking.cpython_internals import (
    is_import_machinery,
    stack_of,
)
from dispatchlab.checking.deadline_terms import (
    IMPORTING_FACTOR,
    WAITING_FACTOR,
    Job,
    Stack,
    Stop,
    awaited,
)
from dispatchlab.interrupting import raise_in_thread

_TICK = 0.05


class _Park(BaseException):
    """The last resort for code that catches `Stop`: an exception whose creation never returns."""

    def __init__(self) -> None:
        Event().wait()


def run_job(job: Job, seconds: float) -> tuple[BaseException | None, Stack | None]:
    """Run a job, and await what it returns. Give its exception, or where it ran out of time."""
    error: BaseException | None = None

    def work() -> None:
        nonlocal error
        try:
            if (pending := job()) is not None:
                run(awaited(pending))
        except BaseException as raised:
            error = raised

    thread = Thread(target=copy_context().run, args=(work,), daemon=True)
    thread.start()
    try:
        stuck_at = _wait(thread, seconds)
    finally:
        _stop(thread)
    if stuck_at is not None:
        return None, stuck_at
    return error, None


def _wait(thread: Thread, seconds: float) -> Stack | None:
    """Wait for a thread to end. If its time runs out first, return where it is."""
    used = 0.0
    while True:
        processor_start, wall_start = process_time(), monotonic()
        thread.join(_TICK)
        if not thread.is_alive():
            return None
        computed = process_time() - processor_start
        # A tick that took far longer than was asked is the machine's stall, and not the job's.
        waited = min(monotonic() - wall_start, 4 * _TICK)
        spent = max(computed, waited / WAITING_FACTOR)
        stack = stack_of(thread.ident or 0)
        if any(is_import_machinery(frame) for frame, _ in stack):
            spent /= IMPORTING_FACTOR
        used += spent
        if used > seconds and stack:
            return stack


def _stop(thread: Thread) -> None:
    """End a thread if it still runs, or park it for good if it will not end."""
    for exception in (Stop, Stop, Stop, Stop, _Park):
        if thread.is_alive():
            raise_in_thread(thread.ident or 0, exception)
            thread.join(2 * _TICK)
