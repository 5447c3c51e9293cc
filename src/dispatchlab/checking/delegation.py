"""A tripwire for an answer that hands its job to the course's version of the same exercise."""

import contextlib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from types import CodeType
from typing import Any, NoReturn

from dispatchlab.checking.cpython_internals import code_of, fitted_to, set_code

_tripped: ContextVar[list[bool]] = ContextVar("tripped")
_originals: ContextVar[Mapping[Any, CodeType]] = ContextVar("originals")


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
    tripped: list[bool] = []
    tripped_token = _tripped.set(tripped)
    originals_token = _originals.set({function: code_of(function) for function in functions})
    try:
        with _running({function: _tripwire_for(function) for function in functions}):
            yield tripped
    finally:
        _originals.reset(originals_token)
        _tripped.reset(tripped_token)


def allowed() -> contextlib.AbstractContextManager[None]:
    """Let the forbidden functions work while the block runs, for a rule's own use."""
    return _running(_originals.get({}))


def _tripwire_for(function: Any) -> CodeType:
    wire = _async_tripwire if inspect.iscoroutinefunction(function) else _tripwire
    return fitted_to(function, code_of(wire))


@contextlib.contextmanager
def _running(codes: Mapping[Any, CodeType]) -> Iterator[None]:
    before = {function: code_of(function) for function in codes}
    for function, code in codes.items():
        set_code(function, code)
    try:
        yield
    finally:
        for function, code in before.items():
            set_code(function, code)
