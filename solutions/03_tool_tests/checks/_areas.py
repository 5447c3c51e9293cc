"""The seven areas of a tool's tests, and the check that each belongs to."""

from collections.abc import Callable, Mapping
from typing import Any

from dispatchlab.checking import Bug

SCHEMA = ("Schema", "inputs")
TYPES = ("Types and ranges", "inputs")
PERMISSIONS = ("Permissions", "work")
HAPPY_PATH = ("The happy path", "work")
RECOVERABLE = ("Recoverable errors", "outputs")
FATAL = ("Fatal errors", "outputs")
DATA = ("No more data than needed", "outputs")


def seeded(
    version: Callable[[str], Callable[..., Any]], areas: Mapping[tuple[str, str], Mapping[str, str]]
) -> list[Bug]:
    """`areas` gives, for each area, the name and description of each of its bugs."""
    return [
        Bug(name, title, description, version(name), part)
        for (title, part), bugs in areas.items()
        for name, description in bugs.items()
    ]
