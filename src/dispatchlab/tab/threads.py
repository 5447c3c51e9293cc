"""Threads that take turns, since a tab's Python cannot start a real one.

A thread that has been started runs, to its end, when something waits. The newest runs first. Real
threads could do the same, so code that counts on their order fails here as it does on a desktop.
"""

import asyncio
import contextlib
import contextvars
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

# These are imported by name, so that a test which patches `time` leaves them alone.
from time import monotonic
from typing import Any

import anyio.to_thread

# Pyodide's own version hands control to the browser, and so to other cells' tasks.
_pause = getattr(time.sleep, "__wrapped__", time.sleep)
_PAUSE_SECONDS = 0.005
_WAITS_FOR_EVER = (
    "A thread is waiting for the code that started it. In a browser, threads run one at a time and "
    "each to its end, so this needs the course on your own computer."
)

_started: list[threading.Thread] = []
_running: list[threading.Thread] = []


def install() -> None:
    replacements: list[tuple[object, str, object]] = [
        (threading.Thread, "start", _start),
        (threading.Thread, "join", _join),
        (threading.Thread, "is_alive", _is_alive),
        (threading, "current_thread", _current_thread),
        # Events, queues, semaphores and futures all wait through this one method.
        (threading.Condition, "wait", _wait_for_notice),
        (ThreadPoolExecutor, "submit", _submit),
        (ThreadPoolExecutor, "shutdown", _shut_down),
        (time, "sleep", sleep),
        # Its own threads stay, and wait for more work.
        (anyio.to_thread, "run_sync", _call_in_a_thread),
    ]
    for owner, name, replacement in replacements:
        setattr(owner, name, replacement)


@contextlib.contextmanager
def outside_the_event_loop() -> Iterator[None]:
    """Hide the running event loop, so that the block can run one, as a new thread can."""
    loop = asyncio.events._get_running_loop()
    task = asyncio.current_task(loop) if loop else None
    if loop and task:
        asyncio.tasks._leave_task(loop, task)
    asyncio.events._set_running_loop(None)
    try:
        yield
    finally:
        asyncio.events._set_running_loop(loop)
        if loop and task:
            asyncio.tasks._enter_task(loop, task)


def wait_until(is_ready: Callable[[], object], timeout: float | None = None) -> bool:
    """Let other threads run until something is so, or the time is up. Say whether it is so."""
    end = math.inf if timeout is None else monotonic() + timeout
    while not is_ready():
        if _started:
            _run_the_newest()
        elif _running and timeout is None:
            raise RuntimeError(_WAITS_FOR_EVER)
        elif (left := end - monotonic()) > 0:
            _pause(min(left, _PAUSE_SECONDS))
        else:
            return False
    return True


def sleep(seconds: float) -> None:
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    wait_until(lambda: False, seconds)


@contextlib.contextmanager
def own_threads() -> Iterator[None]:
    """Let only the threads that the block starts take turns in it, and drop any that are left."""
    others, _started[:] = list(_started), []
    try:
        yield
    finally:
        _started[:] = others


def let_all_run() -> None:
    wait_until(lambda: not _started)


def _run_the_newest() -> None:
    thread = _started.pop()
    _running.append(thread)
    try:
        with outside_the_event_loop():
            contextvars.Context().run(thread.run)
    except SystemExit:
        pass
    except Exception:
        threading.excepthook(threading.ExceptHookArgs([*sys.exc_info(), thread]))
    finally:
        _running.pop()


def _start(thread: Any) -> None:
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")
    thread._started.set()
    _started.append(thread)
    # An event loop waits without calling anything here.
    if loop := asyncio.events._get_running_loop():
        loop.call_soon(let_all_run)


def _has_ended(thread: threading.Thread) -> bool:
    return thread not in (threading.main_thread(), *_started, *_running)


def _join(thread: threading.Thread, timeout: float | None = None) -> None:
    wait_until(lambda: _has_ended(thread), timeout)


def _is_alive(thread: threading.Thread) -> bool:
    wait_until(lambda: thread not in _started)
    return not _has_ended(thread)


def _current_thread() -> threading.Thread:
    return _running[-1] if _running else threading.main_thread()


def _wait_for_notice(condition: Any, timeout: float | None = None) -> bool:
    notice = threading.Lock()
    notice.acquire()
    condition._waiters.append(notice)
    held = condition._release_save()
    try:
        return wait_until(lambda: not notice.locked(), timeout)
    finally:
        condition._acquire_restore(held)
        if notice in condition._waiters:
            condition._waiters.remove(notice)


async def _call_in_a_thread(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    return await asyncio.to_thread(function, *args)


def _queue_of(pool: ThreadPoolExecutor) -> list[tuple[Future[Any], Callable[[], Any]]]:
    return vars(pool).setdefault("_calls_to_make", [])  # type: ignore[no-any-return]


def _submit(pool: Any, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
    if pool._shutdown:
        raise RuntimeError("cannot schedule new futures after shutdown")
    future: Future[Any] = Future()
    _queue_of(pool).append((future, lambda: function(*args, **kwargs)))
    threading.Thread(target=_make_a_call, args=(pool,)).start()
    return future


def _make_a_call(pool: Any) -> None:
    """Make the last of the calls that the pool's workers would have begun by now."""
    queue = _queue_of(pool)
    future, call = queue.pop(min(len(queue), pool._max_workers) - 1)
    if not future.set_running_or_notify_cancel():
        return
    try:
        pool._create_worker_context().initialize()
        future.set_result(call())
    except BaseException as error:
        future.set_exception(error)
        # A deadline or the learner's interrupt is meant for the code that is waiting, too.
        if isinstance(error, KeyboardInterrupt):
            raise


def _shut_down(pool: Any, wait: bool = True, *, cancel_futures: bool = False) -> None:
    pool._shutdown = True
    if cancel_futures:
        for future, _ in _queue_of(pool)[pool._max_workers :]:
            future.cancel()
    if wait:
        wait_until(lambda: not _queue_of(pool))
