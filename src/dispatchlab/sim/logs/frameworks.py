"""The readers for the messages of OpenTelemetry, pydantic-ai and the Vercel AI SDK.

Each writes a message as a list of parts. A part that is neither words, a call nor a result, such
as a picture or a tool that the provider ran itself, is left to be read in the message's JSON.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from dispatchlab.sim.logs.conversation import Conversation, Unreadable
from dispatchlab.transcript import JsonObject, Reply, ToolCall, chat_message, text_of

# A result whose words the framework adds later, so that the log does not have them.
_STAND_IN = "is_stand_in"
_NEW_REPLY: JsonObject = {"role": "new reply"}
_ROLES = ("system", "developer", "user", "assistant", "tool")
# The result of a tool that the provider ran, and a question for the user about a call.
_NEITHER_CALL_NOR_RESULT = (("tool-result", "assistant"), ("tool-approval-request", "assistant"))

Reader = Callable[[JsonObject], Iterator[JsonObject]]


def reader_for(history: list[Any]) -> Reader | None:
    """Choose the reader for a list of messages, or None if no framework wrote them."""
    items = [item for item in history if isinstance(item, dict)]
    if any(item.get("kind") in ("request", "response") and "parts" in item for item in items):
        return _pydantic_ai
    parts = [part for item in items for part in _parts_of(item)]
    if any("toolCallId" in part for part in parts) or any("toolInvocations" in i for i in items):
        return _vercel
    if not any("parts" in item and "type" in part for item in items for part in _parts_of(item)):
        return None
    is_vercel = any(part.get("type") == "text" and "text" in part for part in parts)
    return _vercel if is_vercel else _opentelemetry


def add_messages(conversation: Conversation, history: list[Any], reader: Reader) -> None:
    """Add a framework's messages to a conversation, or raise `Unreadable`."""
    for position, item in enumerate(history, start=1):
        try:
            pieces = list(reader(item))
        except (AttributeError, KeyError, TypeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else "it has the wrong shape"
            raise Unreadable(f"message {position} cannot be read: {cause}") from None
        is_same_reply = False
        for chat in pieces:
            if chat is _NEW_REPLY:
                is_same_reply = False
            elif chat["role"] == "assistant" and is_same_reply:
                conversation.add_to_reply(chat, item)
            elif not _is_repeated_prompt(chat, conversation):
                conversation.add(chat, item, is_stand_in=chat.pop(_STAND_IN, False))
                is_same_reply = chat["role"] == "assistant"


def _is_repeated_prompt(chat: JsonObject, conversation: Conversation) -> bool:
    """pydantic-ai keeps its instructions in every request."""
    return chat["role"] == "system" and any(chat == m.chat for m in conversation.messages)


def chat_like(message: JsonObject) -> Iterator[JsonObject]:
    """Read a message that a span keeps in Chat form, or in a flattened copy of it."""
    if message["role"] == "tool":
        yield _result(message.get("tool_call_id") or "", message.get("content"))
        return
    yield _said(_role_of(message), text_of(message.get("content")))
    for call in message.get("tool_calls") or ():
        function = call.get("function", call)
        yield _call(call.get("id") or function["name"], function["name"], function.get("arguments"))


def _opentelemetry(message: JsonObject) -> Iterator[JsonObject]:
    role = _role_of(message)
    for part in message["parts"]:
        match part["type"]:
            case "text":
                yield _said(role, part["content"])
            case "tool_call" if not part.get("builtin"):
                yield _call(part.get("id") or part["name"], part["name"], part.get("arguments"))
            case "tool_call_response":
                # The conventions say `response`, and pydantic-ai writes `result`.
                value = part.get("response", part.get("result"))
                if not part.get("builtin"):
                    yield _result(part.get("id") or part.get("name") or "", value)


def _pydantic_ai(message: JsonObject) -> Iterator[JsonObject]:
    if message.get("instructions"):
        yield _said("system", message["instructions"])
    for part in message["parts"]:
        match part["part_kind"]:
            case "system-prompt":
                yield _said("system", part["content"])
            case "user-prompt":
                content = part["content"]
                words = [content] if isinstance(content, str) else content
                yield _said("user", "".join(item for item in words if isinstance(item, str)))
            case "text":
                yield _said("assistant", part["content"])
            case "tool-call":
                yield _call(part["tool_call_id"], part["tool_name"], part.get("args"))
            case "tool-return":
                yield _result(part["tool_call_id"], part.get("content"))
            case "retry-prompt" if part.get("tool_name"):
                yield _result(part["tool_call_id"], part["content"]) | {_STAND_IN: True}
            case "retry-prompt":
                yield _said("user", part["content"]) | {_STAND_IN: True}


def _vercel(message: JsonObject) -> Iterator[JsonObject]:
    role, parts = _role_of(message), _parts_of(message)
    if "parts" not in message:
        parts = [
            {"type": "tool-invocation", "toolInvocation": i}
            for i in message.get("toolInvocations") or ()
        ] + parts
        if isinstance(message.get("content"), str):
            parts += [{"type": "step-start"}, {"type": "text", "text": message["content"]}]
    # A message for the screen holds several steps, and keeps each result inside its call.
    results: list[JsonObject] = []
    for part in [*parts, {"type": "step-start"}]:
        kind = part["type"]
        if kind == "step-start":
            yield from [*results, _NEW_REPLY]
            results = []
        elif kind == "text":
            yield _said(role, part["text"])
        elif part.get("providerExecuted") or (kind, role) in _NEITHER_CALL_NOR_RESULT:
            continue
        elif kind == "tool-result":
            yield _result(part["toolCallId"], _vercel_output(part))
        elif "toolCallId" in (use := part.get("toolInvocation", part)):
            name = use.get("toolName") or kind.removeprefix("tool-")
            yield _call(use["toolCallId"], name, use.get("input", use.get("args")))
            if use.get("state") in ("result", "output-available"):
                results.append(_result(use["toolCallId"], use.get("output", use.get("result"))))
            elif use.get("state") in ("output-error", "output-denied", "approval-responded"):
                said = use.get("errorText") or f"({use['state']})"
                results.append(_result(use["toolCallId"], said) | {_STAND_IN: True})


def _vercel_output(part: JsonObject) -> Any:
    """Return a result's value. Since version 5 it is wrapped in an object that gives its type."""
    match part:
        case {"output": {"type": str(), "value": value}}:
            return value
    return part.get("output", part.get("result"))


def _parts_of(message: JsonObject) -> list[JsonObject]:
    parts = message.get("parts", message.get("content"))
    return [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []


def _role_of(message: JsonObject) -> str:
    # Google's instrumentation keeps its own name for the assistant.
    role = "assistant" if message["role"] == "model" else message["role"]
    return role if role in _ROLES and role != "tool" else "user"


def _said(role: str, text: Any) -> JsonObject:
    return {"role": role, "content": _as_text(text)}


def _call(call_id: Any, name: Any, arguments: Any) -> JsonObject:
    asked = ToolCall(str(call_id), str(name), _as_text({} if arguments is None else arguments))
    return chat_message(Reply(calls=[asked]))


def _result(call_id: Any, value: Any) -> JsonObject:
    return {"role": "tool", "tool_call_id": str(call_id), "content": _as_text(value)}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
