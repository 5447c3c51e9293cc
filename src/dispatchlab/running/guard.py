"""Runs inside a kernel, and undoes the easy ways to interfere with a check."""

import builtins
import importlib
import os
import sys
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

from dispatchlab.checking import Exercise, SuiteExercise
from dispatchlab.checking.capture import ipython
from dispatchlab.checking.cpython_internals import code_of, set_code
from dispatchlab.lessons.catalogue import find_exercise, lesson_here
from dispatchlab.lessons.folder import PACKAGE_PREFIX

TAMPERING_TYPE = "application/vnd.dispatchlab.tampering+json"

# How things were before any of the notebook's code had run.
_modules: dict[str, ModuleType] = {}
_attributes: list[tuple[Any, dict[str, Any]]] = []
_code: list[tuple[FunctionType, Any]] = []
_lists: list[tuple[list[Any], list[Any]]] = []
_variables: dict[str, str] = {}
_streams: dict[str, Any] = {}


def start(exercises: Iterable[str]) -> None:
    """Load this notebook's checks now, before any cell could change their files."""
    lesson_here.cache_clear()
    for exercise in exercises:
        find_exercise(exercise)
    remember()
    _variables.update({k: v for k, v in os.environ.items() if k.startswith("DISPATCHLAB_")})
    _streams.update(stdout=sys.stdout, stderr=sys.stderr)


def remember() -> None:
    """Note how each of our modules looks, if that has not been done yet."""
    importlib.import_module("dispatchlab.notebook")
    importlib.import_module("dispatchlab.checking.pytest_session")
    fresh = {
        name: module
        for name, module in sys.modules.items()
        if name.startswith("dispatchlab") and name not in _modules
    }
    _modules.update(fresh)
    owners: list[Any] = list(fresh.values())
    # The list grows as it is read: a module's classes and exercises have members too.
    for owner in owners:
        members = {name: v for name, v in vars(owner).items() if _is_guarded(owner, name, v)}
        _attributes.append((owner, members))
        for value in members.values():
            if isinstance(value, FunctionType):
                _code.append((value, code_of(value)))
            elif isinstance(owner, Exercise | SuiteExercise) and isinstance(value, list):
                _lists.append((value, list(value)))
            elif isinstance(value, Exercise | SuiteExercise) or _is_defined_in(value, owner):
                owners.append(value)


def _is_guarded(owner: object, name: str, value: object) -> bool:
    if callable(value) or isinstance(value, Exercise | SuiteExercise):
        return True
    home = owner.__module__ if isinstance(owner, type) else getattr(owner, "__name__", "")
    # A lesson's checks may keep state of their own, such as a counter.
    return not name.startswith("__") and not home.startswith(PACKAGE_PREFIX)


def _is_defined_in(value: object, owner: object) -> bool:
    return type(value) is type and value.__module__ == getattr(owner, "__name__", None)


def before_check() -> None:
    """Put back whatever has been replaced, and publish its names."""
    shell, check = ipython(), _modules["dispatchlab.notebook.checks"]
    changed = [name for name, module in _modules.items() if sys.modules.get(name) is not module]
    sys.modules.update(_modules)
    for owner, members in _attributes:
        now = vars(owner)
        for name, value in members.items():
            if now.get(name, now) is not value:
                changed.append(name)
                base = type if isinstance(owner, type) else object
                base.__setattr__(owner, name, value)
    for function, code in _code:
        if code_of(function) is not code:
            changed.append(function.__name__)
            set_code(function, code)
    for items, original in _lists:
        if items != original:
            changed.append("the rules")
            items[:] = original
    if shell.user_ns.get("check", getattr(builtins, "check", check.check)) is not check.check:
        changed.append("check")
    shell.user_ns["check"] = check.check
    vars(sys).update(_streams)
    os.environ.update(_variables)
    if changed:
        shell.display_pub.publish({TAMPERING_TYPE: sorted(set(changed))})
