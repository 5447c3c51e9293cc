"""The reader for OpenTelemetry spans, from OTLP, the console exporter or a tracing tool."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dispatchlab.sim.logs.conversation import Conversation, Unreadable
from dispatchlab.sim.logs.frameworks import add_messages, chat_like, reader_for
from dispatchlab.sim.logs.pairing import pairing_problems
from dispatchlab.transcript import JsonObject, parse_or_none

_CONTAINERS = ("resourceSpans", "resourceLogs", "scopeSpans", "spans", "attributes")
_INPUTS = ("gen_ai.input.messages", "ai.prompt.messages", "pydantic_ai.all_messages")
# Before the conventions had one attribute for all messages, each field had its own.
_NUMBERED = re.compile(
    r"gen_ai\.(prompt|completion)\.(\d+)\.(?:tool_calls\.(\d+)\.(?:function\.)?)?(\w+)"
)


def is_trace(record: Any) -> bool:
    """Say whether this is a span, or an export of spans."""
    return isinstance(record, dict) and any(key in record for key in (*_CONTAINERS, *_INPUTS))


def read_spans(records: list[Any]) -> list[Conversation]:
    """Read the conversations in some spans. A request that a later one repeats is left out."""
    spans = [(name, found) for name, found in _spans_in(records) if _has_messages(found)]
    if not spans:
        raise Unreadable(
            f"no span has {_INPUTS[0]}. Turn on the capture of message content, which is off by "
            "default in most instrumentation"
        )
    # An agent's span sums up the requests that were made inside it.
    requests = [(name, found) for name, found in spans if not _is_an_agents(found)]
    conversations = []
    for name, attributes in requests or spans:
        try:
            conversations.append(_conversation(attributes))
        except Unreadable as error:
            raise Unreadable(f"span {name}: {error}") from None
        conversations[-1].place = f"span {name}"
    return _without_beginnings(conversations)


def _spans_in(node: Any, name: str = "") -> Iterator[tuple[str, JsonObject]]:
    """Yield the id and the attributes of each span and event, at any depth."""
    if isinstance(node, list):
        for item in node:
            yield from _spans_in(item, name)
    elif isinstance(node, dict):
        context = node["context"] if isinstance(node.get("context"), dict) else node
        name = str(context.get("span_id") or node.get("spanId") or node.get("name") or name)
        attributes = node.get("attributes", node)
        if isinstance(attributes, list):
            attributes = _plain({"kvlistValue": {"values": attributes}})
        if isinstance(attributes, dict):
            yield name, attributes
        yield from _spans_in([v for key, v in node.items() if key != "attributes"], name)


def _plain(value: Any) -> Any:
    """Turn a value in OTLP's typed form, such as {"stringValue": "a"}, into the value itself."""
    match value:
        case {"kvlistValue": dict(inner)}:
            pairs = (pair for pair in inner.get("values", ()) if isinstance(pair, dict))
            return {str(pair.get("key")): _plain(pair.get("value")) for pair in pairs}
        case {"arrayValue": dict(inner)}:
            return [_plain(item) for item in inner.get("values", ())]
        case {"intValue": str(digits)}:
            return parse_or_none(digits)
        case dict():
            return next(iter(value.values()), None)
    return value


def _has_messages(attributes: JsonObject) -> bool:
    return any(key in attributes for key in (*_INPUTS, "gen_ai.prompt.0.role"))


def _is_an_agents(attributes: JsonObject) -> bool:
    is_invocation = attributes.get("gen_ai.operation.name") in ("invoke_agent", "invoke_workflow")
    return is_invocation or "pydantic_ai.all_messages" in attributes


def _conversation(attributes: JsonObject) -> Conversation:
    asked = next((_listed(attributes, key) for key in _INPUTS if key in attributes), None)
    if asked is None:
        asked = _numbered(attributes, "prompt")
    if instructions := _listed(attributes, "gen_ai.system_instructions"):
        asked = [{"role": "system", "parts": instructions}, *asked]
    # Several outputs are the choices for one reply.
    answered = _listed(attributes, "gen_ai.output.messages") or _numbered(attributes, "completion")
    answered = answered if _is_an_agents(attributes) else answered[:1] or _vercel_reply(attributes)
    conversation = Conversation()
    _add(conversation, asked)
    # If the provider answered a request that opens on a result, it had kept the call itself.
    conversation.problems = pairing_problems(
        conversation,
        may_end_on_a_call=_is_an_agents(attributes),
        may_open_on_a_result=bool(answered),
    )
    _add(conversation, answered)
    return conversation


def _add(conversation: Conversation, messages: list[Any]) -> None:
    for message in messages:
        if not isinstance(message, dict) or "role" not in message:
            raise Unreadable("a message has no role")
    add_messages(conversation, messages, reader_for(messages) or chat_like)


def _listed(attributes: JsonObject, key: str) -> list[Any]:
    """Read an attribute that holds a list, which most exporters write as JSON text."""
    value = attributes.get(key) or []
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise Unreadable(
            f"{key} is not whole JSON. A limit on its length may have cut it"
        ) from None
    if not isinstance(value, list):
        raise Unreadable(f"{key} is not a list")
    return value


def _numbered(attributes: JsonObject, side: str) -> list[JsonObject]:
    """Put messages together from attributes such as `gen_ai.prompt.0.content`."""
    messages: dict[int, JsonObject] = {}
    for key, value in attributes.items():
        if (match := _NUMBERED.fullmatch(key)) and match[1] == side:
            holder = messages.setdefault(int(match[2]), {"role": "assistant"})
            if match[3]:
                holder = holder.setdefault("tool_calls", {}).setdefault(int(match[3]), {})
            holder[match[4]] = value
    for message in messages.values():
        if isinstance(calls := message.get("tool_calls"), dict):
            message["tool_calls"] = [calls[number] for number in sorted(calls)]
        elif isinstance(calls, str):
            message["tool_calls"] = _listed(message, "tool_calls")
    return [messages[number] for number in sorted(messages)]


def _vercel_reply(attributes: JsonObject) -> list[JsonObject]:
    calls = _listed(attributes, "ai.response.toolCalls")
    parts = [{**call, "type": "tool-call"} for call in calls if isinstance(call, dict)]
    if attributes.get("ai.response.text"):
        parts.insert(0, {"type": "text", "text": attributes["ai.response.text"]})
    return [{"role": "assistant", "content": parts}] if parts else []


def _without_beginnings(conversations: list[Conversation]) -> list[Conversation]:
    """Leave out each sound conversation that is only the beginning of another."""
    beginnings: set[int] = set()
    wholes = []
    for conversation in conversations:
        so_far = 0
        for line in conversation.outline():
            beginnings.add(so_far)
            so_far = hash((so_far, line))
        wholes.append(so_far)
    pairs = list(zip(conversations, wholes, strict=True))
    kept = [conversation for conversation, whole in pairs if whole not in beginnings]
    # A request that failed for a missing result may have been sent again with it.
    told = {problem.text for conversation in kept for problem in conversation.problems}
    return [
        conversation
        for conversation, whole in pairs
        if whole not in beginnings or any(p.text not in told for p in conversation.problems)
    ]
