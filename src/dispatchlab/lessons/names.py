"""Which global names a cell binds, which it needs, and whether it does anything else."""

import ast
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

DEFINITION = re.compile(r"^(?:async\s+def|def|class)\s+(\w+)", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_EXPRESSION_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Names:
    bound: frozenset[str]
    needed: frozenset[str]
    has_effects: bool = True


@functools.lru_cache(maxsize=2048)
def names_in(source: str) -> Names:
    try:
        tree = ast.parse(_MAGIC.sub(r"\1pass", source))
        has_effects = not all(map(_only_defines, tree.body))
        return Names(frozenset(_bound(tree)), frozenset(_needed(tree)), has_effects)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Names(frozenset(DEFINITION.findall(source)), frozenset(re.findall(r"\w+", source)))


def _only_defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        reaches_out = (ast.Call, ast.Attribute, ast.Subscript)
        return not any(isinstance(node, reaches_out) for node in ast.walk(statement))
    return isinstance(statement, (*_DEFINITIONS, ast.Import, ast.ImportFrom))


def _bound(scope: ast.AST) -> Iterator[str]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, _DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif not isinstance(node, _EXPRESSION_SCOPES):
            yield from _bound(node)


def _needed(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    inside = set[str]().union(*map(_needed, ast.iter_child_nodes(node)))
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, *_EXPRESSION_SCOPES)):
        # A default such as `def f(client=client)` is looked up outside the function.
        outside = _needed(node.args) if hasattr(node, "args") else set()
        return inside - set(_bound(node)) | outside
    return inside
