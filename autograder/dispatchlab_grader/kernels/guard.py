"""Runs inside a student's kernel, and undoes the easy ways to interfere with a check."""

import builtins
import importlib
import json
import os
import sys
from types import FunctionType
from typing import Any

from dispatchlab.checking import Exercise, SuiteExercise
from dispatchlab.exercises import MODULES, find_exercise
from dispatchlab_grader.kernels.limits import CELL_OUTPUT_CHARACTERS

TAMPERING_TYPE = "application/vnd.dispatchlab.tampering+json"

_attributes: list[tuple[Any, dict[str, Any]]] = []
_code: list[tuple[FunctionType, Any]] = []
_lists: list[tuple[list[Any], list[Any]]] = []
_modules: dict[str, Any] = {}
_streams: dict[str, Any] = {}
_settings: dict[str, str] = {}


def remember(exercises: list[str]) -> None:
    """Load what the checks need, and note how it looks before any student's code has run."""
    importlib.import_module("dispatchlab.notebook")
    importlib.import_module("dispatchlab.checking.pytest_session")
    for exercise in exercises:
        if exercise in MODULES:
            find_exercise(exercise)
    _modules.update({n: m for n, m in sys.modules.items() if n.split(".")[0] == "dispatchlab"})
    owners = list(_modules.values())
    for owner in owners:
        members = {k: v for k, v in vars(owner).items() if not k.startswith("__") or callable(v)}
        _attributes.append((owner, members))
        for value in members.values():
            if isinstance(value, FunctionType):
                _code.append((value, value.__code__))
            elif isinstance(owner, Exercise | SuiteExercise) and isinstance(value, list):
                _lists.append((value, list(value)))
            elif isinstance(value, Exercise | SuiteExercise) or _is_defined_in(value, owner):
                owners.append(value)


def _is_defined_in(value: object, owner: object) -> bool:
    return type(value) is type and value.__module__ == getattr(owner, "__name__", None)


def start(seed: str, exercises: str) -> None:
    shell = sys.modules["IPython"].get_ipython()
    if not _modules:
        remember(json.loads(exercises))
    _settings.update(DISPATCHLAB_SEED=seed, DISPATCHLAB_RECEIPTS="1")
    _streams.update(stdout=sys.stdout, stderr=sys.stderr)
    # exit() would end the kernel a moment later, in some other cell.
    shell.ask_exit = sys.exit
    for installer in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(_no_installs, magic_name=installer)
    for stream in _streams.values():
        _cap_output(shell, stream)
    # ipykernel cannot answer for a cell that leaves it without its streams.
    shell.events.register("post_execute", lambda: vars(sys).update(_streams))


def before_check() -> None:
    shell = sys.modules["IPython"].get_ipython()
    check = _modules["dispatchlab.notebook.checks"]
    changed = [name for name, module in _modules.items() if sys.modules.get(name) is not module]
    sys.modules.update(_modules)
    for owner, members in _attributes:
        now = vars(owner)
        for name, value in members.items():
            if now.get(name, now) is not value:
                changed.append(name)
                (type if isinstance(owner, type) else object).__setattr__(owner, name, value)
    for function, code in _code:
        if function.__code__ is not code:
            changed.append(function.__name__)
            function.__code__ = code
    for items, original in _lists:
        if items != original:
            changed.append("the rules")
            items[:] = original
    if shell.user_ns.get("check", getattr(builtins, "check", check.check)) is not check.check:
        changed.append("check")
    shell.user_ns["check"] = check.check
    vars(sys).update(_streams)
    os.environ.update(_settings)
    if changed:
        shell.display_pub.publish({TAMPERING_TYPE: sorted(set(changed))})


def _no_installs(line: str) -> None:
    print("Nothing is installed during grading.")


def _cap_output(shell: Any, stream: Any) -> None:
    written = 0

    def capped(text: str) -> int:
        nonlocal written
        if written < CELL_OUTPUT_CHARACTERS:
            type(stream).write(stream, text[: CELL_OUTPUT_CHARACTERS - written])
        written += len(text)
        return len(text)

    def new_cell(info: object) -> None:
        nonlocal written
        # IPython swaps `write` for each cell, so the cap must be put back for each.
        written, stream.write = 0, capped

    shell.events.register("pre_run_cell", new_cell)
