"""The support bot with one seeded bug or none, and a second correct one written another way."""

import inspect
import json
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from dispatchlab import agent
from dispatchlab.agent.dispatching import bind_call
from dispatchlab.agent.registry import Tool, Tools
from dispatchlab.checking import SuiteExercise, seeder

HANDOVER = "I am passing you to a colleague."
KEY = "idempotency_key"
EXTRA_REQUESTS = {"keeps_asking": 20, "one_request_more": 1, "one_request_fewer": -1}


def version(bug: str = "") -> Callable[..., str]:
    def bot(client: Any, messages: list[Any], tools: Tools, scope: str, max_turns: int = 4) -> str:
        extra = EXTRA_REQUESTS.get(bug, 0)
        for turn in range(max_turns + extra):
            choice = _ask(client, messages, tools)
            calls = choice.message.tool_calls or []
            readable = [call for call in calls if _is_json(call.function.arguments)]
            if bug in ("drops_broken_call", "drops_broken_sibling" if readable else "drops_lone"):
                calls = readable
            if not calls or (bug == "trusts_stop" and choice.finish_reason == "stop"):
                messages.append({"role": "assistant", "content": choice.message.content or ""})
                return choice.message.content or ""
            if choice.finish_reason == "length" and bug != "runs_cut_reply":
                if bug == "hands_over_too_late":
                    for call in calls:
                        _values(call, tools, scope, bug)
                return HANDOVER
            messages.append(choice.message.to_dict())
            is_shut = turn >= max_turns or (bug, choice.finish_reason) == ("refuses_stop", "stop")
            for call in calls:
                shut = [agent.failure("limit_reached", "No more tools.")]
                for value in shut if is_shut else _values(call, tools, scope, bug):
                    messages.append(_tool_message(call, _written(value, bug)))
        if bug == "keeps_asking":
            raise RuntimeError(f"The bot was stopped after {max_turns + extra} requests.")
        return HANDOVER

    return bot


def _values(call: Any, tools: Tools, scope: str, bug: str) -> list[object]:
    """What is sent back for one call: one value, unless the bug says otherwise."""
    try:
        tool, keywords = _prepared(call, tools, bug)
    except agent.BadCall as error:
        return [agent.failure("invalid_call", str(error))]
    if _takes_key(tool):
        keywords.pop(KEY, None)
        intention = json.dumps([scope, call.function.name, keywords], sort_keys=True, default=str)
        keywords[KEY] = {"key_is_call_id": call.id, "key_is_scope": scope}.get(bug, intention)
    try:
        return [tool(**keywords)]
    except TimeoutError:
        return [agent.failure("timeout", "The tool timed out.", retryable=True)]
    except Exception:
        failed = agent.failure("tool_failed", "The tool failed.")
        seeded: dict[str, list[object]] = {
            "two_results": [failed, None],
            "hides_failure": [None],
            "claims_success": [{"ok": True}],
        }
        return seeded.get(bug, [failed])


def _prepared(call: Any, tools: Tools, bug: str) -> tuple[Tool, dict[str, Any]]:
    text = call.function.arguments
    parsed = json.loads(text) if text and _is_json(text) else {}
    if (bug == "crashes_on_non_object" and not isinstance(parsed, dict)) or (
        bug == "crashes_on_encoded_twice" and isinstance(parsed, str)
    ):
        raise AttributeError(f"{type(parsed).__name__!r} object has no attribute 'items'")
    if (bug, parsed) in (("null_is_no_arguments", None), ("empty_is_no_arguments", [])):
        text = "{}"
    if bug == "decodes_twice" and isinstance(parsed, str) and parsed.startswith("{"):
        text = parsed
    tool, keywords = bind_call(call.function.name, text, tools)
    if bug == "refuses_brackets" and any(
        isinstance(value, str) and value.startswith("[") for value in keywords.values()
    ):
        raise agent.BadCall("A list arrived as text.")
    if bug == "converts_text":
        keywords = {key: _converted(tool, key, value) for key, value in keywords.items()}
    return tool, keywords if bug == "unchecked_types" else agent.validate_arguments(tool, keywords)


def _converted(tool: Tool, key: str, value: object) -> object:
    try:
        agent.validate_arguments(tool, {key: value})
    except agent.BadCall:
        if isinstance(value, str) and value.startswith("[") and _is_json(value):
            return json.loads(value)
    return value


def _written(value: object, bug: str) -> str:
    if bug in ("crashes_on_datetime", "datetime_is_failure"):
        try:
            json.dumps(value)
        except TypeError:
            if bug == "crashes_on_datetime":
                raise
            value = agent.failure("tool_failed", "The tool failed.")
    try:
        if bug == "keeps_only_the_day" and not isinstance(value, str):
            return json.dumps(value, default=date.isoformat)
        return agent.to_content(value)
    except Exception:
        return json.dumps(agent.failure("tool_failed", "The tool failed."))


def rewritten(
    client: Any, messages: list[Any], tools: Tools, scope: str, max_turns: int = 4
) -> str:
    """Differs from `version()` in each thing that the contract leaves open."""
    tools = {name: agent.idempotent(t, scope) if _takes_key(t) else t for name, t in tools.items()}
    for left in reversed(range(max_turns)):
        choice = _ask(client, messages, tools)
        if not choice.message.tool_calls:
            return str(choice.message.content or "")
        if choice.finish_reason == "length" or not left:
            break
        messages.append(choice.message)
        messages += [_tool_message(c, _content(c, tools)) for c in choice.message.tool_calls]
    return HANDOVER


def _content(call: Any, tools: Tools) -> str:
    name = call.function.name
    try:
        tool, keywords = bind_call(name, call.function.arguments, tools)
        keywords = agent.validate_arguments(tool, keywords)
    except agent.BadCall:
        return json.dumps(agent.failure("invalid_call", f"Check your call to {name}."), indent=1)
    try:
        value = tool(**keywords)
        try:
            return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        except TypeError:
            return agent.to_content(value).replace('Z"', '+00:00"')
    except Exception as error:
        slow = isinstance(error, TimeoutError)
        kind = "timeout" if slow else "tool_failed"
        return json.dumps(agent.failure(kind, f"No luck with {name}.", retryable=slow), indent=1)


def _ask(client: Any, messages: list[Any], tools: Tools) -> Any:
    offered = agent.tool_definitions(tools)
    reply = client.chat.completions.create(model="simulated", messages=messages, tools=offered)
    return reply.choices[0]


def _tool_message(call: Any, content: str) -> dict[str, str]:
    return {"role": "tool", "tool_call_id": call.id, "content": content}


def _takes_key(tool: Tool) -> bool:
    return KEY in inspect.signature(tool).parameters


def _is_json(text: str) -> bool:
    try:
        json.loads(text or "{}")
    except ValueError:
        return False
    return True


def incident(
    *, hints: Sequence[str], why: str, bugs: Sequence[tuple[str, str, str]]
) -> SuiteExercise:
    """Make an incident's exercise. A bug is a name that `version` knows, a title and a text."""
    seeded = [seeder(version)(*bug) for bug in bugs]
    return SuiteExercise(
        hints=hints, why=why, subject="bot", correct=[version(), rewritten], bugs=seeded
    )
