"""The running of a cell, made to match a desktop's kernel where the course depends on that."""

import asyncio
import functools
from time import monotonic
from types import FrameType
from typing import Any

import pyodide_js
from pyodide.ffi import JsException, jsnull

from dispatchlab.tab import page, ticks

SECONDS_BETWEEN_ASKS = 0.5
# Importing an SDK takes an eighth of this. At about 350 kB, Chromium's own stack is full.
_STACK_BYTES = 208 * 2**10
interrupts = 0
"""How often the learner has interrupted this kernel."""


def install(shell: Any) -> None:
    kernel = shell.kernel
    run_cell_async, run_request = shell.run_cell_async, kernel.run

    async def with_the_cells_id(*args: Any, cell_id: str | None = None, **options: Any) -> Any:
        cell_id = cell_id or kernel.get_parent().get("metadata", {}).get("cellId")
        _limit_the_stack()
        result = await run_cell_async(*args, cell_id=cell_id, **options)
        # `run_cell` does this, but JupyterLite does not go through it for a cell that awaits.
        if "shell_futures" not in options:
            shell.events.trigger("post_run_cell", result)
        return result

    async def run_until_interrupted(code: str) -> Any:
        watch = _InterruptWatch(kernel.get_parent()["header"])
        running = asyncio.ensure_future(run_request(code))
        with ticks.watching(functools.partial(watch.stop_a_computation, shell.run_code.__code__)):
            while not running.done():
                await asyncio.wait([running], timeout=SECONDS_BETWEEN_ASKS)
                if not running.done() and watch.has_been_pressed():
                    running.cancel()
        return running.result()

    deliver = kernel.comm_manager.comm_msg
    kernel.comm_manager.comm_msg = lambda _, __, message: deliver(None, None, _with_none(message))
    shell.Completer.use_jedi = False
    shell.run_cell_async = with_the_cells_id
    if page.is_connected():
        kernel.run = run_until_interrupted


def _limit_the_stack() -> None:
    """Have a recursion that passes through C raise `RecursionError`, before it crashes Python."""
    python = pyodide_js._module
    end = python._emscripten_stack_get_base() - _STACK_BYTES
    python._PyUnstable_ThreadState_SetStackProtection(
        python._PyThreadState_Get(), end, _STACK_BYTES
    )


def _with_none(value: Any) -> Any:
    """Copy a widget's message, in which Pyodide has a value of its own for JavaScript's null."""
    if isinstance(value, dict):
        return {key: _with_none(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_none, value))
    return None if value is jsnull else value


class _InterruptWatch:
    """The watch for Kernel > Interrupt during one cell. JupyterLite does not pass that on."""

    def __init__(self, header: Any) -> None:
        self._client, self._sent = header["session"], header["date"]
        self._last_asked = monotonic()

    def has_been_pressed(self) -> bool:
        if monotonic() - self._last_asked < SECONDS_BETWEEN_ASKS:
            return False
        try:
            return bool(page.ask("wasInterrupted", self._client, self._sent))
        except JsException:
            # Raised in the middle of a check, this would count against the answer.
            return False
        finally:
            self._last_asked = monotonic()

    def stop_a_computation(self, cell_runner: object, innermost: FrameType) -> None:
        """Raise the interrupt if a cell's code is running, and not just the kernel's own."""
        global interrupts
        frame = innermost.f_back
        while frame and frame.f_code is not cell_runner:
            frame = frame.f_back
        if frame and self.has_been_pressed():
            interrupts += 1
            raise KeyboardInterrupt
