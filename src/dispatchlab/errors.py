"""The errors that commands and notebooks show as a short message, with no traceback."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path


class InputError(ValueError):
    """An error in something that the user gave us. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class LessonError(InputError):
    """A mistake that the author of a lesson made, at one line of one of its files."""

    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(path, line, problem)

    def __str__(self) -> str:
        path, line, problem = self.args
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return f"{shown}:{line}: {problem}"


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Give a sentence that offers the nearest known name, or nothing if none is near."""
    names = list(known)
    close = difflib.get_close_matches(typed, names, n=1) or [n for n in names if typed in n]
    return f" Did you mean {close[0]!r}?" if close else ""


def printable(text: str) -> str:
    """Replace each character that a terminal would obey, apart from the end of a line."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
