"""The call log of a trial, and the wrappers that keep it."""

import contextlib
import functools
import inspect
import threading
import time
from collections.abc import Awaitable, Iterator
from dataclasses import InitVar, dataclass
from typing import Any, Literal

from dispatchlab.agent.registry import Tool
from dispatchlab.agent.signatures import docstring_of, signature_of
from dispatchlab.evals.values import logged_value
from dispatchlab.evals.worlds import World
from dispatchlab.transcript import MAX_RECORDED_STEPS, JsonObject, Step, Transcript

MAX_CALLS = 10_000

Ending = Literal["worked", "failed", "never ran"]


class TrialOver(BaseException):
    """The trial has been ended from outside. A bot's own `except Exception` does not catch it."""


@dataclass(frozen=True)
class CallRecord:
    """One call that a bot made or asked for during a trial.

    Attributes:
        result: What the tool returned, as JSON. It is None if the tool raised or never ran.
        ending: How the call ended. Leave it out to go by the result's `ok`.
    """

    tool: str
    arguments: JsonObject
    result: Any = None
    # No field, so that `asdict` gives the three keys of the call log that the lessons teach.
    ending: InitVar[Ending | None] = None

    def __post_init__(self, ending: Ending | None) -> None:
        is_ok = (
            self.result.get("ok", True)
            if isinstance(self.result, dict)
            else self.result is not None
        )
        object.__setattr__(self, "_ending", ending or ("worked" if is_ok else "failed"))

    @property
    def ran(self) -> bool:
        """Whether the tool was started. A bot's own code may refuse what its model asks for."""
        return bool(vars(self)["_ending"] != "never ran")

    @property
    def failed(self) -> bool:
        """Whether the tool ran and gave no usable answer."""
        return bool(vars(self)["_ending"] == "failed")


class CallLog:
    """The record of each use of a world's tools in one trial.

    Attributes:
        tools: The logged functions, by name. Each looks like its tool to any framework.
        calls: The calls, in the order in which they started. An unfinished one counts as failed.
    """

    def __init__(self, world: World, transcript: Transcript) -> None:
        self.calls: list[CallRecord] = []
        self._world = world
        self._transcript = transcript
        self._lock = threading.Lock()
        self._is_closed = False
        self._uses: list[_Use] = []
        self.tools = {name: self._logged(name, tool) for name, tool in world.tools.items()}

    def close(self) -> None:
        """Stop a bot that has been given up on from acting any further."""
        self._is_closed = True

    def tool_running_for(self, seconds: float) -> str | None:
        """Name a tool that was called at least this long ago, and has not yet answered."""
        latest = time.monotonic() - seconds
        return next((u.tool for u in self._uses if u.is_running and u.started_at <= latest), None)

    def _logged(self, name: str, tool: Tool) -> Tool:
        signature = signature_of(tool)

        def plain(*args: Any, **kwargs: Any) -> Any:
            use = self._begin(name, signature, args, kwargs)
            self._uses.append(use)
            with use.running():
                result = tool(*args, **kwargs)
            return use.awaited(result) if inspect.isawaitable(result) else use.returned(result)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            return await plain(*args, **kwargs)

        logged: Any = functools.wraps(tool)(awaited if is_async(tool) else plain)
        logged.__name__, logged.__doc__, logged.__signature__ = name, docstring_of(tool), signature
        typed = (p for p in signature.parameters.values() if p.annotation is not p.empty)
        logged.__annotations__ = {parameter.name: parameter.annotation for parameter in typed}
        return logged  # type: ignore[no-any-return]

    def _begin(
        self, name: str, signature: inspect.Signature, args: tuple[Any, ...], kwargs: JsonObject
    ) -> "_Use":
        given = dict(zip(signature.parameters, args, strict=False)) | kwargs
        arguments = {key: logged_value(value) for key, value in given.items()}
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            self._start(CallRecord(name, arguments, ending="never ran"))
            raise TypeError(f"{name}(): {error}") from None
        position = self._start(CallRecord(name, arguments, ending="failed"))
        has_room = len(self._transcript.steps) < MAX_RECORDED_STEPS
        return _Use(
            self.calls, position, self._world, self._transcript if has_room else Transcript()
        )

    def _start(self, call: CallRecord) -> int:
        with self._lock:
            if self._is_closed:
                raise TrialOver("The trial is over.")
            if len(self.calls) >= MAX_CALLS:
                raise TrialOver(f"It made more than {MAX_CALLS:,} calls.")
            self.calls.append(call)
            return len(self.calls) - 1


class _Use:
    """One call that has started, and that will note its own ending in the log and the steps."""

    def __init__(
        self, calls: list[CallRecord], position: int, world: World, transcript: Transcript
    ) -> None:
        self._calls, self._position, self._world = calls, position, world
        self.tool, self.started_at, self.is_running = calls[position].tool, time.monotonic(), True
        self._transcript = transcript
        self._ids = transcript.add_run(calls[position].tool, calls[position].arguments)
        # A tool that keeps a transcript of its own would show twice. Only its changes are taken.
        self._inside = Transcript()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        try:
            with self._inside.recording():
                yield
        except Exception as error:
            self.is_running = False
            self._add_return(f"raised {error!r}", None, failed=True)
            raise

    def returned(self, result: Any) -> Any:
        started, copy = self._calls[self._position], logged_value(result)
        if inspect.isgenerator(result):
            copy = []
            result = _copying(result, copy)
        self.is_running = False
        ending: Ending = "failed" if self._world.is_failure(result) else "worked"
        self._calls[self._position] = CallRecord(started.tool, started.arguments, copy, ending)
        self._add_return(repr(result), copy)
        return result

    async def awaited(self, pending: Awaitable[Any]) -> Any:
        with self.running():
            result = await pending
        return self.returned(result)

    def _add_return(self, text: str, data: Any, *, failed: bool = False) -> None:
        changes = [change for step in self._inside.steps for change in step.changes]
        self._transcript.add(Step("return", text, data, self._ids, changes=changes, failed=failed))


def _copying(items: Iterator[Any], copy: list[Any]) -> Iterator[Any]:
    """Pass on what a tool yields, and note each item as the bot takes it."""
    for item in items:
        copy.append(logged_value(item))
        yield item


def is_async(function: Any) -> bool:
    """Say whether a function, or an object that can be called, is written with `async def`."""
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
