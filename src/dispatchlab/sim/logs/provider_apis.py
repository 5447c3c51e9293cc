"""The reader for a conversation in a provider's own form, which holds it to that API's rules."""

from typing import Any

from dispatchlab.sim.logs.conversation import Conversation, Problem, Unreadable
from dispatchlab.sim.wire import CHAT, MESSAGES, RESPONSES, Api
from dispatchlab.sim.wire.shapes import Malformed, Violation
from dispatchlab.transcript import JsonObject

_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "thinking", "redacted_thinking")
_RESPONSES_ITEMS = ("message", "function_call", "function_call_output", "reasoning")
_UNANSWERED = ("C1", "R1", "A1")
_NEEDED = {"model": "unknown", "max_tokens": 1}


def is_message(item: Any) -> bool:
    """Say whether this looks like a message of one of the three APIs."""
    return isinstance(item, dict) and ("role" in item or item.get("type") in _RESPONSES_ITEMS)


def read_request(
    body: JsonObject, history: list[Any], response: Any = None, *, may_end_on_a_call: bool
) -> Conversation:
    """Read a request or a stored conversation, and the reply to it if the log has one."""
    _refuse_other_formats(history)
    api = _api_of(body, history)
    key = "input" if api is RESPONSES else "messages"
    is_request = "model" in body
    body = {**_NEEDED, **body, key: history}
    if body.get("previous_response_id"):
        body["conversation"] = "stored at the provider"
    if not is_request:
        # A stored conversation often keeps such a setting and leaves the tools out.
        body |= {"tool_choice": None, "parallel_tool_calls": None}
    violations, readable = _judged(api, body, key)
    conversation = Conversation()
    _add_items(conversation, api, {**readable, key: []}, readable[key])
    last_reply = _last_reply(conversation) if may_end_on_a_call else ()
    for violation in violations:
        offending = None if violation.index is None else history[violation.index]
        if violation.rule not in _UNANSWERED or not any(offending is item for item in last_reply):
            conversation.problems.append(
                Problem(f"{violation.rule}: {violation.message}", offending, violation.call_ids)
            )
    reply = _reply_in(response)
    if reply and readable is body and _is_well_formed(api, {**_NEEDED, key: reply}):
        _add_items(conversation, api, {key: []}, reply)
    return conversation


def _refuse_other_formats(history: list[Any]) -> None:
    blocks = [block for item in _objects(history) for block in _objects(item.get("content"))]
    is_bedrock = any(block.keys() <= {"text", "toolUse", "toolResult"} for block in blocks if block)
    has_typed_blocks = any("type" in block for block in blocks)
    roles = {item.get("role") for item in _objects(history) if isinstance(item.get("role"), str)}
    is_geminis = any("parts" in item for item in _objects(history))
    if not any(map(is_message, history)) or roles & {"model", "human", "ai"} or is_geminis:
        raise Unreadable("its messages are in none of the formats that can be read")
    if is_bedrock and not has_typed_blocks and "tool" not in roles:
        raise Unreadable("its messages are in Amazon Bedrock's format, which cannot be read")


def _api_of(body: JsonObject, history: list[Any]) -> Api:
    """Guess which API a saved request was written for."""
    items = _objects(history)
    has_chat_calls = any("tool_calls" in item for item in items)
    # Tracing tools keep Chat messages under `input` too.
    is_under_input = "messages" not in body and ("model" in body or not has_chat_calls)
    if is_under_input or any(_is_responses_item(item) for item in items):
        return RESPONSES
    blocks = [block for item in items for block in _objects(item.get("content"))]
    is_anthropic = (
        "system" in body
        or any("input_schema" in tool for tool in _objects(body.get("tools")))
        or any(block.get("type") in _ANTHROPIC_BLOCKS for block in blocks)
        or (str(body.get("model")).startswith("claude") and "max_tokens" in body)
    )
    return MESSAGES if is_anthropic and not has_chat_calls else CHAT


def _is_responses_item(item: JsonObject) -> bool:
    # A whole reply of Anthropic's has the type "message" too.
    return item.get("type") in _RESPONSES_ITEMS and "stop_reason" not in item


def _judged(api: Api, body: JsonObject, key: str) -> tuple[list[Violation], JsonObject]:
    """List the broken rules, and give the part of the body that lies before any wrong shape."""
    violations: list[Violation] = []
    try:
        for violation in api.rules(body):
            violations.append(violation)
    except Malformed as malformed:
        readable = {**_NEEDED, key: body[key][: malformed.violation.index]}
        if not _is_well_formed(api, readable):
            readable[key] = []
        return [*violations, malformed.violation], readable
    return violations, body


def _is_well_formed(api: Api, body: JsonObject) -> bool:
    try:
        list(api.rules(body))
    except Malformed:
        return False
    return True


def _add_items(conversation: Conversation, api: Api, opening: JsonObject, items: list[Any]) -> None:
    """Add the system prompt of a body that has no history, and then each item."""
    key = "input" if api is RESPONSES else "messages"
    for chat in api.as_chat(opening)["messages"]:
        conversation.add(chat, opening.get("system") or opening.get("instructions"))
    for item in items:
        for chat in api.as_chat({key: [item]})["messages"]:
            if api is RESPONSES and chat["role"] == "assistant":
                conversation.add_to_reply(chat, item)
            else:
                conversation.add(chat, item)


def _last_reply(conversation: Conversation) -> tuple[Any, ...]:
    """Return the items of the model's last reply, if nothing follows it."""
    last = conversation.messages[-1:]
    return last[0].sources if last and last[0].chat["role"] == "assistant" else ()


def _reply_in(response: Any) -> list[Any]:
    """List the items that a response's body adds to the history."""
    if not isinstance(response, dict):
        return []
    if choices := _objects(response.get("choices")):
        return _objects([choices[0].get("message")])
    if is_message(response):
        return [response]
    return _objects(response.get("output")) or _reply_in(response.get("body"))


def _objects(value: Any) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
