"""Made-up functions, docstrings and schemas for describe_tool."""

import copy
from collections.abc import Callable
from random import Random
from typing import Any

from dispatchlab.checking import Outcome, attempt, draw, require, same, show

from ._tools import untouchable

# Some names begin or end like others, or are words of JSON Schema or of a docstring.
PARAMETERS = (
    "order", "order_id", "id", "size", "giftWrap", "line_2", "description", "type", "args",
    "returns", "größe",
)  # fmt: skip
_EXTRAS: tuple[dict[str, Any], ...] = (
    {}, {"default": None}, {"default": ""}, {"title": "Size", "enum": ["S", "M", "L"]},
)  # fmt: skip


class Sample:
    """A function's name, its parameters and their schema."""

    def __init__(self, rng: Random, count: int = 3) -> None:
        self.name = draw.tool_name(rng)
        self.parameters = PARAMETERS[:count]
        self.schema: dict[str, Any] = {
            "type": "object",
            "properties": {name: {"type": "string"} for name in self.parameters},
            "required": list(self.parameters),
            "additionalProperties": False,
        }
        self.sent = copy.deepcopy(self.schema)
        self.make: Callable[[str, str, str | None], Any] = untouchable

    def with_other_keys(self) -> "Sample":
        for position, each in enumerate(self.schema["properties"].values()):
            each.update(_EXTRAS[position % len(_EXTRAS)])
        self.schema |= {"title": "Arguments", "required": self.schema["required"][::4]}
        self.sent = copy.deepcopy(self.schema)
        return self

    def documented(self, description: str = "Find a shoe.") -> str:
        return laid_out(description, dict.fromkeys(self.parameters, "Any."))

    def function(self, docstring: str | None) -> Any:
        parameters = ", ".join(f"{name}: str" for name in self.parameters)
        return self.make(self.name, parameters, docstring)

    def describe(self, describe_tool: Any, function: Any) -> Outcome:
        given = (
            f"The function was {self.name}({', '.join(self.parameters)}).\n"
            f"Its docstring was {_in_full(function.__doc__)}."
        )
        return attempt(given, describe_tool, function, self.sent)

    def details(self, describe_tool: Any, function: Any) -> tuple[dict[str, Any], str]:
        """Give the inner dict of the definition, and the sentence that says what was given."""
        outcome = self.describe(describe_tool, function)
        definition = outcome.returned()
        require(
            isinstance(definition, dict)
            and same(definition.get("type"), "function")
            and isinstance(definition.get("function"), dict),
            f"{outcome.given}\nYou returned {show(definition)}.\n"
            "The outer dict should be {'type': 'function', 'function': {...}}.",
        )
        return definition["function"], outcome.given


def _in_full(text: object) -> str:
    return repr(text) if isinstance(text, str) and len(text) < 800 else show(text)


def laid_out(description: str, notes: dict[str, str], indent: int = 4, gap: str = "\n") -> str:
    """Lay a docstring out as it stands in source code, with all but its first line indented."""
    section = "".join(f"\n    {name}: {text}" for name, text in notes.items())
    first, *others = (f"{description}{gap}\nArgs:{section}" if notes else description).split("\n")
    return "\n".join([first, *(" " * indent + line if line else "" for line in others)])
