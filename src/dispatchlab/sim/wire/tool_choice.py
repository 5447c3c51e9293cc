"""A request's `tool_choice`, which each API writes in its own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dispatchlab.sim.wire.shapes import Node, Violation
from dispatchlab.transcript import JsonObject, ToolCall

_NAMING_ONE_TOOL = ("function", "tool")


@dataclass(frozen=True)
class ToolChoice:
    """The calls that a request allows or demands of the model.

    Attributes:
        names: The only tools that may be called, or None for any.
        at_most_one: Whether the reply may hold no more than one call.
        problem: Why the choice cannot be read, if it cannot.
    """

    names: tuple[str, ...] | None = None
    demands_a_call: bool = False
    at_most_one: bool = False
    problem: str = ""

    def allowed(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        """Return those of a reply's calls that a model could make under this choice."""
        named = [call for call in calls if self.names is None or call.name in self.names]
        return named[:1] if self.at_most_one else named

    def violations(self, request: Node, rule: str) -> Iterator[Violation]:
        """Yield a violation if the choice cannot be read, or needs a tool that is not offered."""
        offered = [_name_in(tool.value) for tool in request.children("tools")]
        if self.problem:
            yield request.violation("shape", "tool_choice", self.problem, "invalid_value")
        elif unknown := [name for name in self.names or () if name not in offered]:
            problem = f"names {unknown[0][:200]!r}, which is not among the tools. Offer it too."
            yield request.violation(rule, "tool_choice", problem)
        elif self.demands_a_call and not offered:
            yield request.violation(rule, "tool_choice", "demands a call, but there are no tools.")


def read_tool_choice(body: JsonObject) -> ToolChoice:
    """Read the choice in a request to any of the three APIs."""
    choice = body.get("tool_choice") or "auto"
    if not isinstance(choice, dict):
        if choice not in ("auto", "none", "required"):
            return ToolChoice(problem="as text, must be auto, none or required.")
        choice = {"type": choice}
    kind = choice.get("type")
    at_most_one = body.get("parallel_tool_calls") is False or bool(
        choice.get("disable_parallel_tool_use")
    )
    if kind in _NAMING_ONE_TOOL:
        if not (name := _name_in(choice)):
            return ToolChoice(problem="must name a tool.")
        return ToolChoice((name,), True, at_most_one)
    if kind == "allowed_tools":
        # Chat Completions puts these one level deeper than Responses does.
        details = _object(choice.get("allowed_tools")) or choice
        listed = details.get("tools")
        names = [_name_in(_object(tool)) for tool in listed] if isinstance(listed, list) else []
        return ToolChoice(
            tuple(filter(None, names)), details.get("mode") == "required", at_most_one
        )
    return ToolChoice(() if kind == "none" else None, kind in ("required", "any"), at_most_one)


def _name_in(tool: JsonObject) -> str:
    name = (_object(tool.get("function")) or _object(tool.get("custom")) or tool).get("name")
    return name if isinstance(name, str) else ""


def _object(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}
