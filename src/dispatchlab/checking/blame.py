"""Describes a crash or a hang in terms of the learner's own lines."""

import linecache
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FrameType

from dispatchlab.checking.deadline import Run

_NOT_THE_LEARNERS = (
    str(Path(__file__).parents[1]),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    "<frozen",
)


def is_learners(code: CodeType) -> bool:
    return not code.co_filename.startswith(_NOT_THE_LEARNERS)


def is_starter(error: BaseException | None) -> bool:
    """Whether the learner's code stopped at the `raise NotImplementedError()` that it came with."""
    if isinstance(error, BaseExceptionGroup):
        return any(map(is_starter, error.exceptions))
    return isinstance(error, NotImplementedError)


def describe_error(error: BaseException) -> str:
    """Such as `KeyError: 'id'`, then the learner's line."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    try:
        body = getattr(error, "body", None)
        inner = body.get("error", body) if isinstance(body, dict) else None
        text = str(inner["message"] if isinstance(inner, dict) and "message" in inner else error)
    except Exception:
        text = ""
    summary = type(error).__name__ + (f": {text[:500]}" if text else "")
    return summary + _line_in(traceback.walk_tb(error.__traceback__))


def describe_failure(run: Run) -> str:
    if run.error is None:
        return (
            "Your code did not finish in time, and was stopped. Does a loop or a wait never end?"
            + _line_in(run.stuck_at or [])
        )
    if is_starter(run.error):
        return "Part of your answer is still the starter: " + describe_error(run.error)
    if isinstance(run.error, SystemExit):
        return "Your code tried to end the program with " + describe_error(run.error)
    return "The run ended with " + describe_error(run.error)


def _line_in(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The innermost line that the learner wrote."""
    for frame, number in reversed(list(frames)):
        code = frame.f_code
        if is_learners(code):
            line = linecache.getline(code.co_filename, number or 0).strip()
            return f"\nIn {code.co_name}, line {number}: {line}".rstrip(": ")
    return ""
