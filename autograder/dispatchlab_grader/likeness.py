"""Reduces an answer to a digest that renaming and reformatting leave as it is."""

import ast
import hashlib
import re
import textwrap
from collections.abc import Iterable, Iterator

from dispatchlab.lessons.cells import is_code, source_of
from dispatchlab.lessons.names import DEFINITIONS, parse_cell
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.term.records import Likeness

Line = tuple[str, ...]

_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
_NAMES_AND_LAYOUT = {
    "id", "arg", "name", "names", "ctx", "kind", "annotation", "returns", "simple", "type_params",
    "type_comment",
}  # fmt: skip
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


def digest_of(answer: str) -> str:
    return _digest(_lines(answer))


def given_lines(cells: Iterable[JsonObject]) -> frozenset[Line]:
    """Collect what a notebook hands to every student: starters, examples, and code to repair."""
    texts = []
    for cell in cells:
        shown = [] if is_code(cell) else _FENCED.findall(source_of(cell))
        texts += [source_of(cell), *map(textwrap.dedent, shown)]
    return frozenset(line for text in texts for line in _lines(text))


def likeness_of(answer: str, given: frozenset[Line]) -> Likeness:
    lines = _lines(answer)
    return Likeness(_digest(lines), sum(len(line) for line in lines if line not in given))


def _digest(lines: list[Line]) -> str:
    return hashlib.sha256(ascii(lines).encode()).hexdigest()[:20]


def _lines(text: str) -> list[Line]:
    """Split Python into statements without names, and any other text into sentences of words."""
    if tree := parse_cell(text):
        try:
            return _of_a_block(tree.body)
        except RecursionError:
            pass
    sentences = re.split(r"(?<=[.!?])\s|\n\s*\n", text.casefold())
    return [words for each in sentences if (words := tuple(re.findall(r"\w+", each)))]


def _of_a_block(statements: Iterable[ast.AST]) -> list[Line]:
    """Give a block's lines. Its functions and classes come first, in an order of their own."""
    definitions, others = [], []
    for statement in statements:
        if isinstance(statement, DEFINITIONS):
            definitions.append(_of_a_statement(statement))
        elif not _is_decoration(statement):
            others.append(_of_a_statement(statement))
    return [line for lines in [*sorted(definitions), *others] for line in lines]


def _of_a_statement(statement: ast.AST) -> list[Line]:
    if isinstance(statement, ast.AnnAssign) and statement.value:
        statement = ast.Assign([statement.target], statement.value)
    lines = [tuple(_tokens(statement))]
    for _, value in ast.iter_fields(statement):
        if _is_a_block(value):
            lines += [*_of_a_block(value), ()]
    return lines


def _is_a_block(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], _BLOCKS)


def _is_decoration(statement: ast.AST) -> bool:
    """Say whether a statement can be added to a copy, or left out of it, with no thought."""
    match statement:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.Pass)


def _tokens(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(value):
            # A long whole number has no decimal form, and always has a hexadecimal one.
            yield hex(value) if type(value) is int else repr(value)
        case ast.Attribute(ast.Name("self" | "cls")):
            yield "member"
        case ast.Attribute(owner, name):
            yield from (*_tokens(owner), name)
        case ast.Call(ast.Attribute(attr="parametrize"), [_, *rows]):
            # The first argument only names the test's parameters.
            yield from (token for each in rows for token in _tokens(each))
        case _:
            yield type(node).__name__
            for field, value in ast.iter_fields(node):
                if field not in _NAMES_AND_LAYOUT and not _is_a_block(value):
                    for child in value if isinstance(value, list) else [value]:
                        if isinstance(child, ast.AST):
                            yield from _tokens(child)
