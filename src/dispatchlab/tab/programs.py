"""Python programs, run inside the kernel because a tab has no processes."""

import contextlib
import importlib
import io
import os
import runpy
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from unittest import mock

from dispatchlab.tab.threads import outside_the_event_loop

INSTALLED = "/lib/"
_PYTEST_OPTIONS = (
    # There is no terminal behind the file descriptors.
    "--capture=sys -p no:faulthandler",
    # The cache would go into the learner's store.
    "-p no:cacheprovider",
    # The kernel has imported some plugins already.
    "-W ignore::pytest.PytestAssertRewriteWarning",
)


def run_python(
    arguments: Sequence[str], folder: Path, variables: Mapping[str, str]
) -> tuple[int, str]:
    """Run `FILE ARGS` or `-m MODULE ARGS`. Give the exit code, and all that it printed."""
    output = io.StringIO()
    with (
        _as_a_new_process(folder, variables),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
    ):
        code = _exit_code_of(list(arguments))
    return code, output.getvalue()


def _exit_code_of(arguments: list[str]) -> int:
    try:
        if arguments[0] == "-m":
            sys.argv = arguments[1:]
            sys.path.insert(0, os.getcwd())
            runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv = arguments
            sys.path.insert(0, os.path.dirname(os.path.abspath(arguments[0])))
            runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as ending:
        if ending.code is None or isinstance(ending.code, int):
            return int(ending.code or 0)
        print(ending.code)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0


@contextlib.contextmanager
def _as_a_new_process(folder: Path, variables: Mapping[str, str]) -> Iterator[None]:
    """Let a program read the learner's modules afresh, and leave the kernel as it was."""
    notebooks = _take_out_the_learners_modules()
    importlib.invalidate_caches()
    try:
        with (
            contextlib.chdir(folder),
            mock.patch.dict(os.environ, variables, PYTEST_ADDOPTS=" ".join(_PYTEST_OPTIONS)),
            mock.patch.multiple(sys, path=list(sys.path), argv=[]),
            outside_the_event_loop(),
        ):
            yield
    finally:
        _take_out_the_learners_modules()
        sys.modules.update(notebooks)


def _take_out_the_learners_modules() -> dict[str, ModuleType]:
    files = {name: getattr(module, "__file__", None) for name, module in list(sys.modules.items())}
    theirs = [name for name, file in files.items() if file and not file.startswith(INSTALLED)]
    return {name: sys.modules.pop(name) for name in theirs}
