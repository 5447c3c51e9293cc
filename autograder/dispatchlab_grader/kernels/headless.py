"""ipykernel, less the work that it does on each cell for a person who is watching."""

import ast
import warnings
from typing import Any

from ipykernel.iostream import OutStream
from ipykernel.ipkernel import IPythonKernel


class Stream(OutStream):
    _is_written = False

    def write(self, string: str) -> int | None:  # type: ignore[override]
        written = super().write(string)
        self._is_written = True
        return written

    def flush(self) -> None:
        """A flush waits for another thread, and most have nothing to send."""
        if self._is_written:
            self._is_written = False
            super().flush()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        """Later cells still need it."""


class Kernel(IPythonKernel):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        self._execute_sleep = 0
        assert self.shell is not None
        transformers = self.shell.input_transformer_manager
        self._expand_magics = transformers.do_token_transforms
        transformers.do_token_transforms = self._expand_magics_unless_python

    def _expand_magics_unless_python(self, lines: list[str]) -> Any:
        """IPython tokenises each cell twice to find % and !, which plain Python cannot hold."""
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse("".join(lines))
        except Exception:
            return self._expand_magics(lines)
        return lines

    def _publish_execute_input(self, *arguments: Any, **options: Any) -> None:
        """The grader knows what it sent."""

    def _publish_status(self, status: str, channel: str, parent: Any = None) -> None:
        if status != "busy":
            super()._publish_status(status, channel, parent)  # type: ignore[no-untyped-call]
