"""A cell that is given to a kernel."""

import secrets
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Job:
    """One cell to run, and then what came of it.

    Attributes:
        is_check: Whether the cell calls `check`, and so is guarded and has a time of its own.
        incident: Why the cell was stopped, if it was.
        was_starved: Whether it was stopped before the machine had given it its time.
        token: What its receipts must bear, so that one copied from another cell does not count.
    """

    source: str
    is_check: bool = False
    outputs: list[Any] = field(default_factory=list)
    incident: str | None = None
    was_starved: bool = False
    token: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def error(self) -> Any:
        """The output of the error that ended the cell, or None."""
        return next((o for o in reversed(self.outputs) if o["output_type"] == "error"), None)

    def guarded_source(self) -> str:
        """Give the code to send, which for a check begins with a line of the guard's."""
        guarding = f"{module_in_a_kernel('guard')}.before_check({self.token!r})\n"
        return guarding + self.source if self.is_check else self.source


def module_in_a_kernel(name: str) -> str:
    """Give an expression for one of our modules, which leaves no name in the notebook."""
    return f'__import__("importlib").import_module("{__package__}.{name}")'
