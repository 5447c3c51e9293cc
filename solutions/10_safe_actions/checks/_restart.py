"""What a restart does to an answer, brought about without ending the process."""

import ast
import builtins
import contextlib
import inspect
import linecache
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dispatchlab.checking.blame import is_learners
from dispatchlab.checking.capture import replaced

_A_YEAR = 365 * 24 * 60 * 60


def _changed_for_the_learner(real: Callable[..., Any], by: int) -> Callable[..., Any]:
    """Shift what a function gives to the answer. A library must go on finding its dict keys."""

    def changed(*args: object) -> Any:
        return real(*args) + by if is_learners(sys._getframe(1).f_code) else real(*args)

    return changed


@contextlib.contextmanager
def as_in_another_process() -> Iterator[None]:
    """Give the answer other hashes, a later time and another process id while the block runs."""
    with (
        replaced(builtins, "hash", _changed_for_the_learner(hash, by=0x1234_5678_9ABC_DEF1)),
        replaced(time, "time", _changed_for_the_learner(time.time, by=_A_YEAR)),
        replaced(os, "getpid", _changed_for_the_learner(os.getpid, by=1)),
    ):
        yield


def defined_afresh(answer: Any) -> Any:
    """Run again the definitions in the answer's cell that it relies on, and return the new answer.

    The notebook's variables keep their values. Where that cannot be done, return the answer itself.
    """
    try:
        candidates = vars(answer).values() if inspect.isclass(answer) else [inspect.unwrap(answer)]
        function = next(filter(inspect.isfunction, candidates))
        filename = function.__code__.co_filename
        cell = ast.parse("".join(linecache.getlines(filename)))
        cell.body = _needed_for(answer.__name__, cell.body)
        variables = dict(function.__globals__)
        exec(compile(cell, filename, "exec"), variables)
        return variables[answer.__name__]
    except Exception:
        return answer


def _needed_for(name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    """Keep what defines the name, or a name that it uses. The rest might even call `check`."""
    names = {name}
    while True:
        needed = [statement for statement in statements if _defined_by(statement) & names]
        used = _names_in(needed)
        if used <= names:
            return needed
        names |= used


def _defined_by(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign(targets=targets):
            return _names_in(targets)
        case ast.AnnAssign(target=target):
            return _names_in([target])
    return set()


def _names_in(trees: Sequence[ast.AST]) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
