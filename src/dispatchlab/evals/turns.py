"""The reconstruction of a turn from the messages that a bot added, whatever it put in them."""

from collections.abc import Collection, Iterator
from dataclasses import is_dataclass
from typing import Any

from dispatchlab.evals.calls import CallRecord
from dispatchlab.transcript import JsonObject, Step, Transcript, calls_in, parse_or_none


def added_to(earlier: list[Any], now: list[Any]) -> list[JsonObject]:
    """List, as dicts, the messages that are new. A bot may also have trimmed or copied old ones."""
    if now[: len(earlier)] == earlier:
        new = now[len(earlier) :]
    else:
        new = [message for message in now if message not in earlier]
    return [message for message in map(_as_dict, new) if isinstance(message, dict)]


def steps_of(said: str, added: list[JsonObject], tool_steps: list[Step]) -> list[Step]:
    """Work out a turn's steps from the messages that the bot added, or else from its tools."""
    shown = Transcript([Step("user", said)])
    try:
        shown.add_messages(added)
    except (KeyError, TypeError, AttributeError):
        return [shown.steps[0], *tool_steps]
    asked = sum(step.kind == "call" for step in shown.steps)
    # The messages may not hide a call that ran.
    if asked and asked >= sum(step.kind == "run" for step in tool_steps):
        return [step for step in shown.steps if step.kind != "request"]
    return [shown.steps[0], *tool_steps]


def never_run(
    added: list[JsonObject], logged: list[CallRecord], tools: Collection[str]
) -> list[CallRecord]:
    """List the calls in the messages that never reached a tool. They were still decisions."""
    try:
        asked = [(call.name, call.arguments) for message in added for call in calls_in(message)]
        # A framework has tools of its own, such as those for a handoff or a final answer.
        asked += [pair for message in added for pair in _other_calls(message) if pair[0] in tools]
    except (KeyError, TypeError, AttributeError):
        return []
    wanted = [(name, _arguments_in(arguments)) for name, arguments in asked]
    others = []
    for call in logged:
        if (call.tool, call.arguments) in wanted:
            wanted.remove((call.tool, call.arguments))
        else:
            others.append(call.tool)
    # On its way to the tool, a call can gain a default or have a value converted.
    for tool in others:
        if same_tool := [pair for pair in wanted if pair[0] == tool]:
            wanted.remove(same_tool[-1])
    return [CallRecord(tool, arguments, ending="never ran") for tool, arguments in wanted]


def _as_dict(message: Any) -> Any:
    """Turn an SDK's message into a dict, and pydantic-ai's into one that has its parts."""
    if hasattr(message, "to_dict"):
        return message.to_dict()
    if is_dataclass(message) and hasattr(message, "parts"):
        return {"parts": [getattr(part, "__dict__", {}) for part in message.parts]}
    return message


def _other_calls(message: JsonObject) -> Iterator[tuple[str, Any]]:
    """Yield the name and arguments of each call in Responses, Anthropic or pydantic-ai form."""
    parts = message.get("parts") or message.get("content")
    for part in [message, *(parts if isinstance(parts, list) else ())]:
        match _as_dict(part):
            case (
                {"type": "function_call", "name": name, "arguments": arguments}
                | {"type": "tool_use", "name": name, "input": arguments}
                | {"part_kind": "tool-call", "tool_name": name, "args": arguments}
            ):
                yield name, arguments


def _arguments_in(text: Any) -> JsonObject:
    parsed = parse_or_none(text) if isinstance(text, str) else text
    return parsed if isinstance(parsed, dict) else {}
