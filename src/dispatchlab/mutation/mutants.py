"""Turns each change that an operator proposes into a whole mutant, with a name to list it by."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from dispatchlab.mutation.tree import MISTAKES, Tree

_Located = ast.expr | ast.stmt | ast.ExceptHandler
# How many characters a name keeps on each side of a cut.
_KEPT = 40


@dataclass(frozen=True)
class Site:
    """One node of an answer, as an operator sees it."""

    tree: Tree
    node: ast.AST
    kinds: Mapping[ast.AST, Collection[str]]

    @property
    def parent(self) -> ast.AST:
        return self.tree.parent(self.node)

    @property
    def field(self) -> str:
        return self.tree.field(self.node)

    def has_held(self, kind: str, node: ast.AST | None = None) -> bool:
        """Say whether this expression, or another, had a value of some kind during the check."""
        return kind in self.kinds.get(node or self.node, ())


class Change(NamedTuple):
    """A mistake that fits a site, and the code to put there.

    Attributes:
        everywhere: Whether the mistake spoils a value, and so is made at once wherever it fits
            that same expression.
        replaces: The node that the code stands in for, if that is not the site's own.
    """

    mistake: str
    code: str
    everywhere: bool = False
    replaces: ast.AST | None = None


Changes = Iterator[Change]
Operator = Callable[[Site], Changes]


@dataclass(frozen=True)
class Mutant:
    """An answer with one mistake.

    Attributes:
        name: The mistake and the line that it is in, with the changed code between « and ».
    """

    name: str
    source: str


def mutants_of(
    source: str, operators: Iterable[Operator], kinds: Mapping[int, Collection[str]]
) -> list[Mutant]:
    """Apply each operator wherever it fits. `kinds` is what `tracing` saw in this answer."""
    tree = Tree(source)
    by_node = {tree.nodes[number]: seen for number, seen in kinds.items()}
    edits: dict[tuple[str, str | int], dict[int, str]] = {}
    names: dict[tuple[str, str | int], str] = {}
    for number, node in enumerate(tree.nodes):
        if not isinstance(node, _Located) or not tree.is_behaviour(node):
            continue
        for operator in operators:
            for change in operator(Site(tree, node, by_node)):
                key = change.mistake, ast.unparse(node) if change.everywhere else number
                place = tree.nodes.index(change.replaces) if change.replaces else number
                edits.setdefault(key, {})[place] = change.code
                names.setdefault(key, f"{change.mistake}: {_marked_line(source, node)}")
    by_source = {_edited(source, edits[key]): name for key, name in names.items()}
    by_source.pop(ast.unparse(tree.module), None)
    return [Mutant(name, changed) for changed, name in by_source.items()]


def calling(mistake: str, *arguments: ast.AST) -> str:
    """Write a call of one of the functions in `mistakes`."""
    return f"{MISTAKES}.{mistake}({', '.join(f'({ast.unparse(a)})' for a in arguments)})"


def _edited(source: str, edits: Mapping[int, str]) -> str:
    tree = Tree(source)
    for number, code in edits.items():
        tree.replace(tree.nodes[number], _parsed_like(tree.nodes[number], code))
    return ast.unparse(tree.module)


def _parsed_like(node: ast.AST, code: str) -> ast.AST:
    if isinstance(node, ast.expr):
        return ast.parse(f"({code})", mode="eval").body
    if isinstance(node, ast.ExceptHandler):
        attempt = ast.parse(f"try: pass\n{code}").body[0]
        assert isinstance(attempt, ast.Try)
        return attempt.handlers[0]
    return ast.parse(code).body[0]


def _marked_line(source: str, node: _Located) -> str:
    # The tree counts columns in bytes.
    line = source.encode().splitlines()[node.lineno - 1]
    end = node.end_col_offset if node.end_lineno == node.lineno else len(line)
    before, marked, after = (
        part.decode() for part in (line[: node.col_offset], line[node.col_offset : end], line[end:])
    )
    if node.end_lineno != node.lineno and isinstance(node, ast.expr):
        marked = " ".join(ast.unparse(node).split())
    if len(marked) > 2 * _KEPT:
        marked = f"{marked[:_KEPT]}…{marked[-_KEPT:]}"
    before, after = before.lstrip(), after.rstrip()
    before = f"…{before[-_KEPT:]}" if len(before) > _KEPT else before
    after = f"{after[:_KEPT]}…" if len(after) > _KEPT else after
    return " ".join(f"{before}«{marked}»{after}".split())
