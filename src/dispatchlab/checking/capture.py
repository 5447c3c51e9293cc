"""A screen that keeps an answer's output, and its requests for input, away from the notebook.

nbgrader gives no marks for a cell that writes to stderr, and takes a cell's result as its score.
"""

import builtins
import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

MAX_KEPT_CHARACTERS = 2_000
_ABSENT = object()


class Captured:
    """The start of what an answer wrote to stdout and stderr."""

    def __init__(self) -> None:
        self.text = ""

    def write(self, text: str) -> int:
        self.text += text[: MAX_KEPT_CHARACTERS - len(self.text)]
        return len(text)


def ipython() -> Any:
    """Return the running IPython shell, or None."""
    module = sys.modules.get("IPython")
    return module.get_ipython() if module else None


@contextlib.contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Set an attribute while the block runs, and then put back what was there."""
    before = vars(owner).get(name, _ABSENT)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if before is _ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, before)


@contextlib.contextmanager
def captured() -> Iterator[Captured]:
    """Collect all output while the block runs, and turn off `input`, `breakpoint` and displays."""
    output = Captured()
    with contextlib.ExitStack() as stack:
        for name, descriptor in (("stdout", 1), ("stderr", 2)):
            stream = getattr(sys, name)
            stack.enter_context(replaced(sys, name, stream))
            # The stream stays, since a logging handler made earlier holds on to it.
            stack.enter_context(replaced(stream, "write", output.write))
            stack.enter_context(_silenced(descriptor, getattr(sys, f"__{name}__")))
        stack.enter_context(replaced(sys, "displayhook", lambda value: None))
        stack.enter_context(replaced(sys, "breakpointhook", lambda *args, **kwargs: None))
        stack.enter_context(replaced(builtins, "input", _no_input))
        if shell := ipython():
            stack.enter_context(replaced(shell, "ask_exit", sys.exit))
            stack.enter_context(replaced(shell.display_pub, "publish", lambda *a, **k: None))
        yield output


@contextlib.contextmanager
def _silenced(descriptor: int, stream: Any) -> Iterator[None]:
    """Discard what is written straight to a file descriptor, as by a subprocess."""
    if stream is None:
        yield
        return
    stream.flush()
    original = os.dup(descriptor)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
    try:
        yield
    finally:
        stream.flush()
        os.dup2(original, descriptor)
        os.close(original)


def _no_input(prompt: object = "") -> NoReturn:
    raise RuntimeError("input() cannot be used here, because nobody is there to type")
