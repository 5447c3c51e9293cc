"""The parts of CPython on which checks rely, and which the language does not promise.

They let a check swap a function's code, and see where a thread is.
"""

import gc
import sys
from collections.abc import Callable
from traceback import walk_stack
from types import CodeType, FrameType


def code_of(function: Callable[..., object]) -> CodeType:
    """Return the code that a Python function runs when it is called."""
    return function.__code__


def set_code(function: Callable[..., object], code: CodeType) -> None:
    """Make a function run other code, for everyone who already holds that function."""
    function.__code__ = code


def fitted_to(function: Callable[..., object], code: CodeType) -> CodeType:
    """Return a copy of `code` that `set_code` can give to `function`, even if that is a closure.

    CPython refuses code that has another number of free variables. `code` must have none itself.
    """
    return code.replace(co_freevars=code_of(function).co_freevars)


def stack_of(thread_id: int) -> list[tuple[FrameType, int]]:
    """List a thread's frames and their lines, outermost first. An ended thread has none."""
    # In Python 3.11, a collection can start while a frame's object is being made. The thread may
    # then run on and free that frame, which corrupts memory.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        innermost = sys._current_frames().get(thread_id)
        return list(walk_stack(innermost))[::-1] if innermost else []
    finally:
        if was_collecting:
            gc.enable()


def is_import_machinery(frame: FrameType) -> bool:
    """Say whether a frame belongs to the code that carries out an `import`."""
    return "importlib._bootstrap" in frame.f_code.co_filename
