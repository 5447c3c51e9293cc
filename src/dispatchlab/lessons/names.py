"""Which global names a cell binds, which it needs, and whether it does anything else."""

import ast
import functools
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*_FUNCTIONS, ast.ClassDef, *_COMPREHENSIONS)
_DEFINITION = re.compile(r"^(?:async\s+def|def|class)\s+(\w+)", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


@dataclass(frozen=True)
class Names:
    """The global names of a piece of code.

    Attributes:
        bound: The names that it gives a value, in any way.
        defined: Of those, the functions and classes at its top level.
        needed: The names that it reads, inside its functions too.
        needed_at_once: Of those, the ones that it reads as soon as it runs.
        has_effects: Whether it does more than give names a value.
    """

    bound: frozenset[str]
    defined: frozenset[str]
    needed: frozenset[str]
    needed_at_once: frozenset[str]
    has_effects: bool


@functools.lru_cache(maxsize=2048)
def parse_cell(source: str) -> ast.Module | None:
    """Parse a cell, with each of IPython's magics read as `pass`. None if it is not Python."""
    for text in (source, _MAGIC.sub(r"\1pass", source)):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def has_magics(source: str) -> bool:
    return bool(_MAGIC.search(source))


@functools.lru_cache(maxsize=2048)
def names_in(source: str) -> Names:
    """Find a cell's names. For a cell that cannot be parsed, they are a guess from its words."""
    tree = parse_cell(source)
    try:
        return _guessed(source) if tree is None else _parsed(tree)
    except RecursionError:
        return _guessed(source)


def defined_in(source: str) -> frozenset[str]:
    """Name the functions and classes at a cell's top level, without finding its other names."""
    tree = parse_cell(source)
    return _guessed(source).defined if tree is None else _defined(tree)


def _defined(tree: ast.Module) -> frozenset[str]:
    return frozenset(node.name for node in tree.body if isinstance(node, DEFINITIONS))


def _guessed(source: str) -> Names:
    defined, words = frozenset(_DEFINITION.findall(source)), frozenset(re.findall(r"\w+", source))
    return Names(defined, defined, words, words, has_effects=True)


def _parsed(tree: ast.Module) -> Names:
    at_once, later = _reads(tree.body)
    return Names(
        bound=frozenset(_bound(tree.body)),
        defined=_defined(tree),
        needed=frozenset(at_once | later),
        needed_at_once=frozenset(at_once),
        has_effects=not all(map(_only_defines, tree.body)),
    )


def _only_defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        reaches_out = (ast.Call, ast.Attribute, ast.Subscript)
        return not any(isinstance(node, reaches_out) for node in ast.walk(statement))
    return isinstance(statement, (*DEFINITIONS, ast.Import, ast.ImportFrom))


def _bound(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Give the names that these nodes bind in the scope that they stand in."""
    for node in nodes:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]
            case ast.arg():
                yield node.arg
            case ast.Name(ctx=ast.Store()):
                yield node.id
            case ast.comprehension():
                yield from _bound([node.iter, *node.ifs])
            case ast.Lambda():
                pass
            case _:
                if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
                    yield node.name
                yield from _bound(ast.iter_child_nodes(node))


def _reads(nodes: Iterable[ast.AST]) -> tuple[set[str], set[str]]:
    """Give the outer names that these nodes read at once, and those read only inside functions."""
    at_once: set[str] = set()
    later: set[str] = set()
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load):
                at_once.add(node.id)
        elif isinstance(node, _SCOPES):
            more_at_once, more_later = _scope_reads(node)
            at_once |= more_at_once
            later |= more_later
        elif not isinstance(node, ast.Constant):
            waiting += ast.iter_child_nodes(node)
    return at_once, later


def _scope_reads(node: ast.AST) -> tuple[set[str], set[str]]:
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        body: list[ast.AST] = [*node.body] if isinstance(node.body, list) else [node.body]
        # Decorators, bases, defaults and annotations belong to the scope outside.
        at_once, later = _reads(child for child in children if child not in body)
        body_at_once, body_later = _reads(body)
        if isinstance(node, ast.ClassDef):
            return at_once | (body_at_once - set(_bound(body))), later | body_later
        declared = {name for line in body if isinstance(line, ast.Global) for name in line.names}
        local = set(_bound([node.args, *body])) - declared
        return at_once, later | ((body_at_once | body_later) - local)
    assert isinstance(node, _COMPREHENSIONS)
    local = set(_bound(loop.target for loop in node.generators))
    at_once, later = _reads(children)
    first = node.generators[0].iter
    outside = {name.id for name in ast.walk(first) if isinstance(name, ast.Name)}
    return at_once - (local - outside), later - local
