"""Notes what flows through each expression of an answer, so that mutants fit their places."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal, TypeVar

from dispatchlab.mutation.mistakes import ITERABLES
from dispatchlab.mutation.tree import MISTAKES, Tree

T = TypeVar("T")
Kind = Literal["text", "prose", "fraction", "list", "iterable", "dict"]

# Fewer different words than this are a fixed vocabulary, such as roles, and not a user's text.
_FEW_WORDS = 7
_MOST_TEXTS = 50

_kinds: defaultdict[int, set[Kind]] = defaultdict(set)
_texts: defaultdict[int, set[str]] = defaultdict(set)


def traced(source: str) -> str:
    """Rewrite an answer so that it passes each value through `note`."""
    tree = Tree(source)
    # Inner expressions come first, so that each is wrapped inside the one that holds it.
    for number, node in reversed(list(enumerate(tree.nodes))):
        if isinstance(node, ast.expr) and tree.is_a_value(node):
            call = ast.parse(f"{MISTAKES}_note({number}, None)", mode="eval").body
            assert isinstance(call, ast.Call)
            tree.replace(node, call)
            call.args[1] = node
    return ast.unparse(tree.module)


def note(number: int, value: T) -> T:
    if isinstance(value, str):
        if len(_texts[number]) < _MOST_TEXTS:
            _texts[number].add(value)
    elif isinstance(value, float):
        _kinds[number].add("fraction")
    elif isinstance(value, dict):
        # A table of functions, such as a registry, holds no value that could be empty.
        if not all(map(callable, value.values())):
            _kinds[number].add("dict")
    elif isinstance(value, list):
        _kinds[number].add("list")
    elif isinstance(value, (tuple, *ITERABLES)):
        _kinds[number].add("iterable")
    return value


def take_kinds(source: str) -> dict[int, list[Any]]:
    """Give the kinds of value that each expression has had, by its number, and start afresh."""
    tree = Tree(source)
    literals = {n.value for n in tree.nodes if isinstance(n, ast.Constant)}
    phrases = [each for each in literals if isinstance(each, str) and _is_prose(each)]
    for number, texts in _texts.items():
        # The answer's own words and messages are not on their way through it.
        given = {text for text in texts - literals if not any(own in text for own in phrases)}
        if not _is_a_constant(tree.nodes[number]):
            _kinds[number].update(_kinds_of_text(given))
    taken = {number: sorted(kinds) for number, kinds in _kinds.items()}
    _kinds.clear()
    _texts.clear()
    return taken


def _is_a_constant(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id.isupper()


def _is_prose(text: str) -> bool:
    return re.search(r"\S\s+\S", text) is not None


def _kinds_of_text(texts: set[str]) -> Iterator[Kind]:
    is_prose = any(map(_is_prose, texts))
    if is_prose or len(texts) >= _FEW_WORDS:
        yield "text"
    if is_prose:
        yield "prose"
