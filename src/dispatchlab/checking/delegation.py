"""A tripwire for an answer that hands its job to the course's version of the same exercise."""

import contextlib
import inspect
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn

from dispatchlab.checking.cpython_internals import code_of, fitted_to, set_code

_tripped: ContextVar[list[bool]] = ContextVar("tripped")


class Delegated(BaseException):
    """The exception that a forbidden function raises when it is called.

    It is not an `Exception`, so that an answer's own error handling does not hide it.
    """


def trip() -> NoReturn:
    """Note that a forbidden function was called, and raise `Delegated`."""
    _tripped.get([]).append(True)
    raise Delegated


def _tripwire(*args: object, **kwargs: object) -> None:
    # This body runs with another module's globals.
    from dispatchlab.checking.delegation import trip

    trip()


async def _async_tripwire(*args: object, **kwargs: object) -> None:
    from dispatchlab.checking.delegation import trip

    trip()


@contextlib.contextmanager
def forbidden(functions: Sequence[Any]) -> Iterator[list[bool]]:
    """Make each function raise `Delegated` while the block runs.

    The list that it gives is empty until one of them is called. Each function's code is swapped,
    which catches a call however the function was imported.
    """
    originals = [code_of(function) for function in functions]
    tripped: list[bool] = []
    token = _tripped.set(tripped)
    for function in functions:
        wire = _async_tripwire if inspect.iscoroutinefunction(function) else _tripwire
        set_code(function, fitted_to(function, code_of(wire)))
    try:
        yield tripped
    finally:
        for function, code in zip(functions, originals, strict=True):
            set_code(function, code)
        _tripped.reset(token)
