"""Every use of ipykernel's private parts: a kernel less the work that it does for a watcher."""

import ast
import importlib
import sys
import warnings
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from ipykernel import ipkernel
from ipykernel.iostream import OutStream
from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp

from dispatchlab.checking.capture import replaced
from dispatchlab.running.limits import CELL_OUTPUT_CHARACTERS


class Stream(OutStream):
    """A kernel's stdout or stderr, which keeps only so much of each cell's output."""

    _has_unsent_text = False
    _characters_in_cell = 0

    def begin_cell(self) -> None:
        self._characters_in_cell = 0
        # For each cell IPython puts in a `write` of its own, which keeps all output in memory.
        vars(self).pop("write", None)

    def write(self, string: str) -> int | None:  # type: ignore[override]
        room = CELL_OUTPUT_CHARACTERS - self._characters_in_cell
        if room > 0:
            super().write(string[:room])
            self._has_unsent_text = True
        self._characters_in_cell += len(string)
        return len(string)

    def flush(self) -> None:
        """Flush only if there is something to send, since a flush waits for another thread."""
        if self._has_unsent_text:
            self._has_unsent_text = False
            super().flush()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        """Stay open, since later cells still need the stream."""


class Kernel(IPythonKernel):
    """An IPython kernel that skips the pauses and messages that only a front end needs."""

    def __init__(self, **options: Any) -> None:
        # For its debugger it would look into every module, and so copy most of a fork's memory.
        with replaced(ipkernel, "sys", SimpleNamespace(modules={})):
            super().__init__(**options)  # type: ignore[no-untyped-call]
        self._execute_sleep = 0
        assert self.shell is not None
        transformers = self.shell.input_transformer_manager
        self._expand_magics = transformers.do_token_transforms
        transformers.do_token_transforms = self._expand_magics_unless_python
        self._awaits_at_its_top = self.shell.should_run_async
        self.shell.should_run_async = self._should_run_async

    def _should_run_async(self, source: str, **options: Any) -> bool:
        # IPython compiles each cell once more to find out, which these words can spare it.
        may_await = "await" in source or "async" in source
        return may_await and self._awaits_at_its_top(source, **options)

    def _expand_magics_unless_python(self, lines: list[str]) -> Any:
        # IPython tokenises each cell twice to find % and !, which plain Python cannot hold.
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse("".join(lines))
        except Exception:
            return self._expand_magics(lines)
        return lines

    def _publish_execute_input(self, *arguments: Any, **options: Any) -> None:
        """Send nothing, since the runner knows what it asked for."""

    def _publish_status(self, status: str, channel: str, parent: Any = None) -> None:
        if status != "busy":
            super()._publish_status(status, channel, parent)  # type: ignore[no-untyped-call]


def configured_app(options: Sequence[str]) -> Any:
    """Make a kernel's application with its options parsed, which is a fifth of a start."""
    # ipykernel does without its debugger if debugpy cannot be imported at this moment.
    sys.modules["debugpy"] = None  # type: ignore[assignment]
    importlib.import_module("ipykernel.debugger")
    del sys.modules["debugpy"]
    app: Any = IPKernelApp.instance()
    app.parse_command_line(list(options))
    app.parse_command_line = lambda argv: None
    # The runner watches the process itself.
    app.init_heartbeat = lambda: None
    return app
