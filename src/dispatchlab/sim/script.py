"""Scripts: a model that says what it was told to say."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

from dispatchlab.sim.wire.delivery import CHUNK_SIZE, Order
from dispatchlab.transcript import JsonObject, Reply, ToolCall


@dataclass(frozen=True)
class HttpError:
    """An error for the simulator to send, in no provider's format.

    Attributes:
        kind: The error's `type`. Leave it out for the one that is usual for the status.
        param: The field of the request that is at fault.
        retry_after: The seconds that the client is asked to wait.
    """

    status: int
    message: str
    kind: str | None = None
    param: str | None = None
    code: str | None = None
    retry_after: float | None = None


@dataclass(frozen=True)
class Plan:
    """The decision on how to answer one request, in no provider's format.

    Attributes:
        error: An error to send in place of the reply.
        is_cut: Whether the response breaks off before its end.
        order: How a stream arranges the pieces of several calls.
        chunk_size: The characters in each piece of a stream.
        fault: The kind of fault that shaped the plan. It and the fields below go to the journal.
    """

    reply: Reply = field(default_factory=Reply)
    error: HttpError | None = None
    times_out: bool = False
    is_cut: bool = False
    order: Order = "sequential"
    chunk_size: int = CHUNK_SIZE
    fault: str | None = None
    fixture: str | None = None
    phase: int | None = None
    used_fixture_result: bool = False


Line = Union[str, ToolCall, Sequence[ToolCall], Reply, Plan, Callable[[JsonObject], "Line"]]  # noqa: UP007


def call(name: str, arguments: Mapping[str, Any] | str = "{}", *, id: str = "") -> ToolCall:
    """Make a call for a script. Text is sent as it is, broken or not. A blank `id` is filled in."""
    text = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
    return ToolCall(id, name, text)


def as_plan(line: Line) -> Plan:
    """Turn any line of a script, other than a function, into a plan."""
    if isinstance(line, Plan):
        return line
    if isinstance(line, Reply):
        return Plan(line)
    if isinstance(line, str):
        return Plan(Reply(line))
    calls = [line] if isinstance(line, ToolCall) else line
    if not isinstance(calls, list | tuple) or not all(isinstance(c, ToolCall) for c in calls):
        raise TypeError(
            f"A script holds text, calls, lists of calls, replies and faults, not {line!r}."
        )
    return Plan(Reply(calls=tuple(calls)))


class Script:
    """A model that gives the replies of a list, one for each request.

    A function in the list is given the request, in Chat form, and returns the reply.
    """

    def __init__(self, lines: Iterable[Line]) -> None:
        if isinstance(lines, str):
            raise TypeError("A script is a list of replies. Put this text in a list.")
        self._lines = [line if callable(line) else as_plan(line) for line in lines]
        self._used = 0

    def __call__(self, request: JsonObject) -> Line:
        if self._used == len(self._lines):
            message = f"The script ran out: all {self._used} of its replies have been used."
            return Plan(error=HttpError(400, message, code="script_exhausted"))
        self._used += 1
        return self._lines[self._used - 1]
