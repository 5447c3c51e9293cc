"""Finds the calls of `check` in a cell, which is how a cell says what exercise it tests."""

import ast
import json
from dataclasses import dataclass

from dispatchlab.lessons.names import names_in, parse_cell

_HOMES_OF_CHECK = ("dispatchlab", "dispatchlab.notebook")


@dataclass(frozen=True)
class CheckCall:
    """One call of `check` that stands at the top level of a cell.

    Attributes:
        exercise: The exercise's id.
        answer: The code that is passed as the answer, which is nearly always one name.
        part: The part of the exercise, if it has several.
        is_hidden: Whether the call asks for the hidden inputs.
        line: The line of the cell on which the call starts, from 1.
    """

    exercise: str
    answer: str
    part: str | None
    is_hidden: bool
    line: int

    def on_hidden_inputs(self) -> str:
        """Give the code of the hidden test that goes with this call."""
        part = f", part={json.dumps(self.part)}" if self.part else ""
        return f"check({json.dumps(self.exercise)}, {self.answer}{part}, hidden=True)"


def check_calls(source: str) -> list[CheckCall]:
    tree = parse_cell(source) if "check" in source else None
    calls = []
    for statement in tree.body if tree else ():
        match statement:
            case ast.Expr(ast.Call(func=ast.Name("check")) as call):
                given = dict(zip(("exercise_id", "answer"), call.args, strict=False))
                given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
                exercise, part, hidden = (
                    _constant(given.get(name)) for name in ("exercise_id", "part", "hidden")
                )
                if isinstance(exercise, str) and "answer" in given:
                    answer = _text_of(given["answer"])
                    part = part if isinstance(part, str) else None
                    calls.append(CheckCall(exercise, answer, part, bool(hidden), call.lineno))
    return calls


def imports_check(source: str) -> bool:
    """Say whether a cell takes the name `check` from Dispatch Lab."""
    tree = parse_cell(source) if "dispatchlab" in source else None
    for node in ast.walk(tree) if tree else ():
        is_ours = isinstance(node, ast.ImportFrom) and node.module in _HOMES_OF_CHECK
        if is_ours and {"check", "*"} & names_in(ast.unparse(node)).bound:
            return True
    return False


def _text_of(node: ast.expr) -> str:
    try:
        return ast.unparse(node)
    except RecursionError:
        return "..."


def _constant(node: ast.expr | None) -> object:
    return node.value if isinstance(node, ast.Constant) else None
