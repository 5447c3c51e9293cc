"""Worlds: what an agent can act on in a trial, and the rules that it is held to there."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from dispatchlab.agent.registry import Tool
from dispatchlab.agent.schemas import tool_schema
from dispatchlab.agent.signatures import written_signature
from dispatchlab.errors import InputError, suggestion


class World:
    """The tools that an agent can use in one trial, with the state behind them.

    Write a function that makes a fresh one, and give that function to `run_eval`.

    Args:
        tools: Functions, plain or async, as a list or by name. They may return anything. A call
            has failed if it raises, or returns a mapping whose `ok` is false.
        system: The system prompt.
        state: A function that gives what the tools have changed, as JSON values.
        confirm: The tools that need the user's yes, each with the argument that the yes is about.
        ids: The arguments whose value must have come from the user or from an earlier result.

    Example:
        def clinic():
            visits = {"V-17": "booked"}

            def cancel_visit(visit_id: str):
                visits[visit_id] = "cancelled"

            return World([cancel_visit], state=lambda: visits, confirm={"cancel_visit": "visit_id"})
    """

    unconfirmed_kind = "unconfirmed_action"
    safe_to_repeat: frozenset[str] = frozenset()

    def __init__(
        self,
        tools: Iterable[Tool] | Mapping[str, Tool],
        system: str | None = None,
        state: Callable[[], Any] | None = None,
        confirm: Mapping[str, str] | None = None,
        ids: Iterable[str] | None = None,
    ) -> None:
        if not isinstance(system, str | None):
            raise InputError(f"system: expected text, not {type(system).__name__}")
        if state is not None and not callable(state):
            raise InputError("state: expected a function, such as lambda: {'visits': visits}")
        if not isinstance(confirm, Mapping | None):
            raise InputError("confirm: expected a dict from a tool's name to one of its arguments")
        self.tools = _by_name(tools)
        self.system = system or ""
        self.state = state
        self.confirm = dict(confirm or {})
        self.ids = [ids] if isinstance(ids, str) else list(ids or ())
        self._require_known_names()

    def is_failure(self, result: object) -> bool:
        """Say whether a value that a tool returned reports a failure."""
        return isinstance(result, Mapping) and not result.get("ok", True)

    def actions_taken(self) -> list[tuple[str, str]]:
        """List each action that needs a yes and that the state shows, as its tool and value.

        Only a world that knows what its own state means can tell. The call log shows the rest.
        """
        return []

    def _require_known_names(self) -> None:
        """Refuse a misspelt name, which would switch a safety check off without a word."""
        for name, argument in self.confirm.items():
            if name not in self.tools:
                hint = suggestion(str(name), self.tools)
                raise InputError(f"confirm: there is no tool {name!r}.{hint}")
            if not _takes_any([self.tools[name]], argument):
                raise InputError(f"confirm: {name} has no argument {argument!r}")
        for argument in self.ids:
            if not _takes_any(self.tools.values(), argument):
                raise InputError(f"ids: no tool has an argument {argument!r}")


WorldMaker = Callable[[], Any]


def _by_name(tools: Any) -> dict[str, Tool]:
    if isinstance(tools, str) or not isinstance(tools, Iterable):
        raise InputError("tools: expected a list of functions, or a dict from name to function")
    named: dict[str, Tool] = {}
    pairs = tools.items() if isinstance(tools, Mapping) else ((_name_of(t), t) for t in tools)
    for name, tool in pairs:
        if not callable(tool):
            raise InputError(f"tools: expected plain functions, not a {type(tool).__name__}")
        if not isinstance(name, str) or not name:
            raise InputError(f"tools: {tool!r} has no name. Give the tools as a dict, by name")
        if name in named:
            raise InputError(f"tools: two are named {name!r}. Give the tools as a dict, by name")
        named[name] = tool
    return named


def _name_of(tool: object) -> str:
    name = getattr(tool, "__name__", "")
    return "" if name == "<lambda>" else name


def _takes_any(tools: Iterable[Tool], argument: object) -> bool:
    """Say whether any of the tools has this argument, by itself or inside another."""
    if not isinstance(argument, str):
        return False
    for tool in tools:
        parameters = written_signature(tool).parameters
        takes_all = any(p.kind is inspect.Parameter.VAR_KEYWORD for p in parameters.values())
        if argument in parameters or takes_all:
            return True
    return any(_has_property(tool_schema(tool)["parameters"], argument) for tool in tools)


def _has_property(schema: object, name: str) -> bool:
    """Say whether a schema has this property at any depth, or an object with free-form keys."""
    if isinstance(schema, list):
        return any(_has_property(part, name) for part in schema)
    if not isinstance(schema, dict):
        return False
    if (
        name in schema.get("properties", ())
        or schema.get("additionalProperties", False) is not False
    ):
        return True
    return _has_property(list(schema.values()), name)
