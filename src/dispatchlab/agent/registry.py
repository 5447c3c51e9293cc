"""The registry: the functions that a model may ask for, and their names."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar

Tool = Callable[..., Any]
Tools = Mapping[str, Tool]
F = TypeVar("F", bound=Tool)

# The narrowest of the providers' rules, so a name that fits works everywhere.
PORTABLE_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")

# The name by which the running tool was asked for. It tells apart tools that one factory made.
name_of_running_tool: ContextVar[str | None] = ContextVar("name_of_running_tool", default=None)


@contextlib.contextmanager
def called_as(name: str) -> Iterator[None]:
    """Note, while the block runs, the name by which the model asked for the tool."""
    token = name_of_running_tool.set(name)
    try:
        yield
    finally:
        name_of_running_tool.reset(token)


def portable_name(name: str) -> str:
    """Return the nearest name that every API accepts."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64] or "_"


class Registry(dict[str, Tool]):
    """A dict from name to function, with a decorator that fills it safely."""

    def tool(self, function: F) -> F:
        """Register a function under its own name, and return it unchanged."""
        name = function.__name__
        if not PORTABLE_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not 1 to 64 letters, digits, underscores or hyphens.")
        if name in self:
            raise ValueError(f"A tool named {name!r} is already registered.")
        self[name] = function
        return function
