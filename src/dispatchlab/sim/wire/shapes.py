"""The parts that the APIs' rules share: violations, field types, tool names and strict schemas."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dispatchlab.transcript import JsonObject

NULL = type(None)
_WORDS = {
    str: "a string", list: "a list", dict: "an object", bool: "true or false",
    int: "a whole number", float: "a number", NULL: "null",
}  # fmt: skip
_NAME = re.compile(r"[a-zA-Z0-9_-]+")


@dataclass(frozen=True)
class Violation:
    """One rule that a request breaks.

    Attributes:
        param: The field that the provider's error would name.
        index: The position of the offending message, if there is one.
        call_ids: Those of that message's calls that are at fault, if only some may be.
    """

    rule: str
    message: str
    param: str | None = None
    code: str | None = None
    index: int | None = None
    call_ids: tuple[str, ...] = ()


class Malformed(Exception):
    """A field has the wrong shape, so the rest of the request cannot be judged."""

    def __init__(self, violation: Violation) -> None:
        self.violation = violation


@dataclass(slots=True)
class Node:
    """An object inside a request, which knows where it is.

    Attributes:
        index: The position of the message that holds it, if one does.
        dotted: Whether paths are written `messages.0`, as Anthropic does, or `messages[0]`.
    """

    value: JsonObject
    path: str = ""
    index: int | None = None
    dotted: bool = False

    def get(self, key: str, *types: type, rule: str = "shape", fix: str = "") -> Any:
        """Return a member of one of these types, or raise `Malformed`. `NULL` allows absence."""
        value = self.value.get(key)
        if type(value) in types:
            return value
        wanted = " or ".join(_WORDS[kind] for kind in types if kind is not NULL)
        if key in self.value:
            problem, code = f"must be {wanted}, not {_WORDS[type(value)]}", "invalid_type"
        else:
            problem, code = f"is missing, and must be {wanted}", "missing_required_parameter"
        raise Malformed(self.violation(rule, key, f"{problem}. {fix}".strip(), code))

    def child(self, key: str) -> "Node":
        return Node(self.get(key, dict), self.at(key), self.index, self.dotted)

    def children(self, key: str, *, history: bool = False, rule: str = "shape") -> list["Node"]:
        """Return the objects in a list, which may be absent.

        If the list is the `history`, each object gets its own position as its index.
        """
        nodes, base = [], self.at(key)
        for position, item in enumerate(self.get(key, list, NULL) or ()):
            path = f"{base}.{position}" if self.dotted else f"{base}[{position}]"
            node = Node(item, path, position if history else self.index, self.dotted)
            if type(item) is not dict:
                raise Malformed(node.violation(rule, "", "must be an object.", "invalid_type"))
            nodes.append(node)
        return nodes

    def at(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path and key else self.path or key

    def violation(self, rule: str, key: str, problem: str, code: str | None = None) -> Violation:
        return Violation(rule, f"{self.at(key)}: {problem}", self.at(key), code, self.index)


def name_violations(
    node: Node, rule: str, key: str = "name", most: int = 64
) -> Iterator[Violation]:
    name = node.get("name", str)
    if len(name) > most or not _NAME.fullmatch(name):
        problem = (
            f"{name[:200]!r} is not a valid tool name. "
            f"Use 1 to {most} letters, digits, underscores or hyphens."
        )
        yield node.violation(rule, key, problem, "invalid_value")
