"""The one event loop on which every async bot, world and judge runs.

A client's connections belong to the loop that opened them, so trials that share a client must
share a loop. It has a thread of its own, because a notebook's thread already runs one.
"""

import asyncio
import contextlib
import functools
import inspect
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from dispatchlab.evals.calls import TrialOver
from dispatchlab.interrupting import raise_in_thread

SECONDS_TO_ANSWER = 1
# Frameworks run plain tools in these threads, and the usual handful would hold trials up.
MAX_THREADS = 1_000


class _Loop:
    """An event loop that runs in a thread for as long as the process lasts."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_default_executor(ThreadPoolExecutor(MAX_THREADS))
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def _run(self) -> None:
        while True:
            # asyncio lets these out of the loop, after it has given them to the task's waiter.
            with contextlib.suppress(SystemExit, KeyboardInterrupt, TrialOver):
                self.loop.run_forever()


_current: _Loop | None = None
_lock = threading.Lock()


class Caller:
    """A way to call a user's function, plain or async, and wait for its value."""

    def __init__(self) -> None:
        self._pending: Future[Any] | None = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function in this thread. If it is async, it runs on the shared loop."""
        value = function(*arguments)
        if not inspect.isawaitable(value):
            return value
        self._pending = _start(value)
        try:
            value, error = self._pending.result()
        finally:
            self._pending.cancel()
        if error is not None:
            raise error
        return value

    def call_on_the_loop(self, function: Callable[[], Any]) -> Any:
        """Call a function in the thread where async code runs."""

        async def there() -> Any:
            value = function()
            return await value if inspect.isawaitable(value) else value

        return self.call(there)

    def cancel(self) -> None:
        """Cancel what is being awaited, from another thread."""
        if self._pending is not None and self._pending.cancel():
            _replace_if_blocked()


def _start(pending: Awaitable[Any]) -> Future[tuple[Any, BaseException | None]]:
    """Await something on the shared loop. The future gives its value and its exception."""
    global _current

    async def guarded() -> tuple[Any, BaseException | None]:
        try:
            return await pending, None
        except BaseException as error:
            return None, error

    if sys.platform == "emscripten":
        # In a browser a thread runs only while another waits for it, so it must come to an end.
        loop = _loop_without_a_thread()
        return ThreadPoolExecutor(1).submit(loop.run_until_complete, loop.create_task(guarded()))
    with _lock:
        _current = _current or _Loop()
        return asyncio.run_coroutine_threadsafe(guarded(), _current.loop)


@functools.cache
def _loop_without_a_thread() -> asyncio.AbstractEventLoop:
    return asyncio.new_event_loop()


def _replace_if_blocked() -> None:
    """Leave the loop behind if a coroutine is holding it up, so that later trials can run."""
    global _current
    with _lock:
        if _current is None:
            return
        answered = threading.Event()
        _current.loop.call_soon_threadsafe(answered.set)
        if not answered.wait(SECONDS_TO_ANSWER):
            raise_in_thread(_current.thread.ident or 0, TrialOver)
            _current = None
