"""The reconstruction of a turn from the messages that a bot added, whatever it put in them."""

from typing import Any

from dispatchlab.evals.calls import CallRecord
from dispatchlab.transcript import JsonObject, Step, Transcript, calls_in, parse_or_none


def added_to(earlier: list[Any], now: list[Any]) -> list[JsonObject]:
    """List, as dicts, the messages that are new. A bot may also have trimmed or copied old ones."""
    if now[: len(earlier)] == earlier:
        new = now[len(earlier) :]
    else:
        new = [message for message in now if message not in earlier]
    plain = (message.to_dict() if hasattr(message, "to_dict") else message for message in new)
    return [message for message in plain if isinstance(message, dict)]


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


def never_run(added: list[JsonObject], logged: list[CallRecord]) -> list[CallRecord]:
    """List the calls in the messages that never reached a tool. They were still decisions."""
    try:
        asked = [call for message in added for call in calls_in(message)]
        wanted = [(call.name, _arguments_in(call.arguments)) for call in asked]
    except (KeyError, TypeError, AttributeError):
        return []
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


def _arguments_in(text: Any) -> JsonObject:
    parsed = parse_or_none(text) if isinstance(text, str) else text
    return parsed if isinstance(parsed, dict) else {}
