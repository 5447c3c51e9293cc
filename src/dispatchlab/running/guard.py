"""Runs inside a kernel, and sees to it that a check runs on Python and the course as they came.

A patch of the checker is undone and reported. A patch of anything that the checker stands on is
lifted while a check runs, and is reported only if it would fool a check.
"""

import builtins
import importlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

from dispatchlab.checking.capture import ipython
from dispatchlab.checking.control import is_fooled
from dispatchlab.checking.report import RECEIPTS_VARIABLE
from dispatchlab.lessons.catalogue import find_exercise, lesson_here
from dispatchlab.lessons.folder import PACKAGE_PREFIX
from dispatchlab.notebook.checks import check
from dispatchlab.running.snapshot import Patch, Snapshot

TAMPERING_TYPE = "application/vnd.dispatchlab.tampering+json"

_CHECKER = (
    PACKAGE_PREFIX, "dispatchlab.checking", "dispatchlab.lessons", "dispatchlab.notebook.checks",
    "dispatchlab.running", "dispatchlab.starters",
)  # fmt: skip

# How things were before any of the notebook's code had run.
_checker = Snapshot(holds_data=True)
_foundations = Snapshot(holds_data=False)
_variables: dict[str, str] = {}
_streams: dict[str, Any] = {}


def start(exercises: Iterable[str]) -> None:
    """Load this notebook's checks now, before any cell could change their files."""
    lesson_here.cache_clear()
    loaded = len(sys.modules)
    for exercise in exercises:
        find_exercise(exercise)
    # A forked kernel has inherited all that its parent remembered.
    if len(sys.modules) != loaded or not _checker.modules:
        remember()
    # The kernel has made patches of its own since the warm parent looked.
    _foundations.accept_changes()
    _variables.update({k: v for k, v in os.environ.items() if k.startswith("DISPATCHLAB_")})
    _streams.update(stdout=sys.stdout, stderr=sys.stderr)


def remember() -> None:
    """Note how each of our modules looks, and each that they use, if that has not been done yet."""
    importlib.import_module("dispatchlab.checking.pytest_session")
    known = _checker.modules | _foundations.modules
    ours = [
        module
        for name, module in sys.modules.items()
        if name.startswith("dispatchlab") and name not in known
    ]
    checker = [module for module in ours if module.__name__.startswith(_CHECKER)]
    _checker.add(checker)
    _foundations.add(module for module in ours if module not in checker)
    _foundations.add([builtins, *_standard_modules_used_by(ours)])


def _standard_modules_used_by(modules: Sequence[ModuleType]) -> Iterator[ModuleType]:
    for value in (value for module in modules for value in vars(module).values()):
        if isinstance(value, ModuleType | FunctionType | type):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            # The kernel swaps the hooks and the streams of `sys` around each cell.
            if name.partition(".")[0] in sys.stdlib_module_names - {"sys"} and name in sys.modules:
                yield sys.modules[name]


def before_check(token: str) -> None:
    """Prepare for a cell of checks, whose receipts are to bear this token."""
    _report(_undone(_checker.patches()))
    notebook = ipython().user_ns
    named_check = notebook.get("check", builtins.__dict__.get("check", check))
    if named_check is not check and named_check is not _guarded_check:
        _report(["check"])
    notebook["check"] = _guarded_check
    sys.__dict__.update(_streams)
    os.environ.update({**_variables, RECEIPTS_VARIABLE: token})


def _guarded_check(
    exercise_id: str, answer: object, *, part: str | None = None, hidden: bool = False
) -> None:
    lifted = _foundations.patches()
    names = _undone(lifted)
    try:
        check(exercise_id, answer, part=part, hidden=hidden)
    finally:
        patched_by_the_answer = _undone(_checker.patches())
        for patch in lifted:
            patch.redo()
        _report(patched_by_the_answer)
        if lifted and is_fooled():
            _report(names)
    if patched_by_the_answer:
        raise AssertionError("The answer changed the check while it ran, so its pass is void.")


def _undone(patches: Sequence[Patch]) -> list[str]:
    for patch in patches:
        patch.undo()
    return [patch.name for patch in patches]


def _report(names: Sequence[str]) -> None:
    if names:
        ipython().display_pub.publish({TAMPERING_TYPE: sorted(set(names))})
