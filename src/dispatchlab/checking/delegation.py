"""Notices an answer that hands its job to the course's own version of the same exercise."""

import contextlib
import inspect
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from types import CodeType
from typing import Any, NoReturn

_tripped: ContextVar[list[bool]] = ContextVar("tripped")


class Delegated(BaseException):
    """Not an `Exception`, so that an answer's own error handling does not hide it."""


def trip() -> NoReturn:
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
    """Swaps each function's code, which catches a call however the function was imported."""
    originals: list[CodeType] = [function.__code__ for function in functions]
    tripped: list[bool] = []
    token = _tripped.set(tripped)
    for function, code in zip(functions, originals, strict=True):
        wire = _async_tripwire if inspect.iscoroutinefunction(function) else _tripwire
        function.__code__ = wire.__code__.replace(co_freevars=code.co_freevars)
    try:
        yield tripped
    finally:
        for function, code in zip(functions, originals, strict=True):
            function.__code__ = code
        _tripped.reset(token)
