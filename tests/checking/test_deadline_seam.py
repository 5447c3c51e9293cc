"""Threads stay behind `run_with_deadline`, so that checks can also run where there are none."""

import ast
import asyncio
import contextvars
import sys
from pathlib import Path

import pytest

import dispatchlab
from dispatchlab.checking.deadline import Ending, run_with_deadline

PACKAGE = Path(dispatchlab.__file__).parent


def imported_names(path):
    """Every part of every dotted name that a file imports, at its top or inside a function."""
    dotted = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            dotted += [alias.name for alias in node.names]
        if isinstance(node, ast.ImportFrom) and node.module:
            dotted.append(node.module)
    return {part for name in dotted for part in name.split(".")}


@pytest.mark.parametrize(
    ("name", "allowed"),
    [
        ("threading", {"checking/deadline_thread.py"}),
        ("_thread", set()),
        ("concurrent", set()),
        ("ctypes", set()),
        ("raise_in_thread", {"checking/deadline_thread.py"}),
        ("stack_of", {"checking/deadline_thread.py"}),
        ("deadline_thread", {"checking/deadline.py"}),
        ("deadline_tab", {"checking/deadline.py"}),
    ],
)
def test_only_one_module_imports(name, allowed):
    paths = [path for part in ("checking", "notebook") for path in (PACKAGE / part).rglob("*.py")]
    found = {path.relative_to(PACKAGE).as_posix() for path in paths if name in imported_names(path)}
    assert found == allowed


def test_a_value_is_returned_and_awaited():
    assert run_with_deadline(lambda: 7) == Ending(value=7)
    assert run_with_deadline(lambda: asyncio.sleep(0, 7)) == Ending(value=7)


def test_even_an_exit_is_only_reported():
    assert isinstance(run_with_deadline(sys.exit).error, SystemExit)


def test_the_job_sees_the_callers_context():
    variable = contextvars.ContextVar("variable")
    variable.set("the caller's")
    assert run_with_deadline(variable.get).value == "the caller's"


def test_a_job_that_runs_out_of_time_reports_only_where_it_was():
    def endless():
        while True:
            pass

    ending = run_with_deadline(endless, 0.1)
    innermost, _ = ending.stuck_at[-1]
    assert (innermost.f_code.co_name, ending.value, ending.error) == ("endless", None, None)
