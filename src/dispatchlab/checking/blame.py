"""Describes a crash or a hang in terms of the learner's own lines."""

import linecache
import re
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FrameType

from dispatchlab.checking.deadline import Ending
from dispatchlab.starters import is_starter

CHECKS_FOLDER = "checks"
_NOT_THE_LEARNERS = (
    # Where this package and the standard library really are. In a browser, sysconfig is wrong.
    str(Path(__file__).parents[2]),
    str(Path(traceback.__file__).parent),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    "<frozen",
)
# An address, the package that holds a lesson's checks, or the function in which a name was made.
_INTERNALS = re.compile(r" at 0x[0-9a-fA-F]+|dispatchlab_checks_\w+\.\w+\.|(?:[\w.]+\.<locals>\.)+")


def is_learners(code: CodeType) -> bool:
    """Say whether the learner wrote this code, and not a library or the lesson's author."""
    return not code.co_filename.startswith(_NOT_THE_LEARNERS) and not _is_a_checks(code)


def place_in_checks(error: BaseException) -> tuple[str, int] | None:
    """Give the file's name and the line in the lesson's checks at which an error arose."""
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if _is_a_checks(frame.f_code):
            return Path(frame.f_code.co_filename).name, number
    return None


def _is_a_checks(code: CodeType) -> bool:
    return Path(code.co_filename).parent.name == CHECKS_FOLDER


def without_internals(text: str) -> str:
    """Take out of a `repr` or an error's text what tells only of how the checks are written."""
    return _INTERNALS.sub("", text)


def describe_error(error: BaseException) -> str:
    """Describe an error in one line, such as `KeyError: 'id'`, and add the learner's line."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    try:
        body = getattr(error, "body", None)
        inner = body.get("error", body) if isinstance(body, dict) else None
        text = str(inner["message"] if isinstance(inner, dict) and "message" in inner else error)
    except Exception:
        text = ""
    summary = type(error).__name__ + (f": {without_internals(text)[:1000]}" if text else "")
    return summary + _line_in(traceback.walk_tb(error.__traceback__))


def describe_failure(run: Ending) -> str:
    """Tell the learner why their code did not run to its end."""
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
