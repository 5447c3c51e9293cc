"""The log of each use of a tool, whether or not it worked."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from dispatchlab.transcript import Step, active_transcript, snapshot

P = ParamSpec("P")
R = TypeVar("R")


@dataclass
class Attempt:
    """One use of a tool: what it returned, or the exception that it raised."""

    tool: str
    arguments: dict[str, Any]
    result: Any = None
    error: Exception | None = None


def logged(tool: Callable[P, R], attempts: list[Attempt], changes: list[str]) -> Callable[P, R]:
    """Wrap a tool so that each use goes into `attempts` and the active transcript.

    The signature stays the same. What the tool adds to `changes` is shown with its result.
    """

    @functools.wraps(tool)
    def logging_tool(*args: P.args, **kwargs: P.kwargs) -> R:
        given = inspect.signature(tool).bind(*args, **kwargs).arguments if args else kwargs
        attempt = Attempt(tool.__name__, dict(given))
        attempts.append(attempt)
        transcript = active_transcript()
        earlier = len(changes)
        ids = transcript.add_run(attempt.tool, attempt.arguments)
        try:
            result = tool(*args, **kwargs)
        except Exception as error:
            attempt.error = error
            text = f"raised {error!r}"
            transcript.add(Step("return", text, None, ids, changes=changes[earlier:], failed=True))
            raise
        attempt.result = snapshot(result)
        transcript.add(Step("return", repr(result), attempt.result, ids, changes=changes[earlier:]))
        return result

    return logging_tool
