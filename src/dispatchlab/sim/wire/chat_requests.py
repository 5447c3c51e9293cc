"""The rules of a Chat Completions request."""

from collections.abc import Iterator
from dataclasses import replace

from dispatchlab.sim.wire.shapes import (
    NULL,
    Malformed,
    Node,
    Violation,
    name_violations,
)
from dispatchlab.sim.wire.tool_choice import read_tool_choice
from dispatchlab.sim.wire.tool_schemas import SchemaRules, schema_violations
from dispatchlab.transcript import JsonObject

ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_SCHEMA_RULES = SchemaRules(open_object="C10", optional="C11", no_items="C12", keyword="C13")


def history(body: JsonObject) -> list[JsonObject]:
    return list(body["messages"])


def as_chat(body: JsonObject) -> JsonObject:
    return body


def violations(body: JsonObject) -> Iterator[Violation]:
    request = Node(body)
    request.get("model", str)
    request.get("stream", bool, NULL)
    request.get("stream_options", dict, NULL)
    if not request.get("messages", list):
        yield request.violation("shape", "messages", "is empty. Send a message.", "empty_array")
    messages = request.children("messages", history=True)
    for message in messages:
        yield from _message_violations(message)
    yield from _pairing_violations(messages)
    for tool in request.children("tools"):
        if tool.get("type", str) == "function":
            function = tool.child("function")
            yield from name_violations(function, "C8")
            yield from schema_violations(function, _SCHEMA_RULES)
    yield from _choice_violations(request)


def _choice_violations(request: Node) -> Iterator[Violation]:
    request.get("tool_choice", str, dict, NULL)
    request.get("parallel_tool_calls", bool, NULL)
    tools = request.children("tools")
    for key in ("tool_choice", "parallel_tool_calls"):
        if request.value.get(key) is not None and not tools:
            yield request.violation("C14", key, "is only allowed beside tools. Leave it out.")
    if tools:
        yield from read_tool_choice(request.value).violations(request, "C15")


def _message_violations(message: Node) -> Iterator[Violation]:
    role = message.get("role", str)
    if role not in ROLES:
        problem = f"{role[:50]!r} is not a role. Use one of: {', '.join(ROLES)}."
        raise Malformed(message.violation("shape", "role", problem, "invalid_value"))
    types = (str, list, NULL) if role in ("assistant", "function") else (str, list)
    fix = "Turn the value into text first, for example with json.dumps."
    if type(message.get("content", *types, rule="C5", fix=fix)) is list:
        for part in message.children("content", rule="C6"):
            part.get("type", str, rule="C6", fix=f"A list here holds content parts. {fix}")
    if role == "tool":
        message.get("tool_call_id", str, fix="Copy the id of the call that this answers.")
    if role != "assistant":
        return
    parts = ("content", "tool_calls", "function_call", "refusal", "audio")
    if all(message.value.get(key) is None for key in parts):
        problem = 'may be null only beside tool_calls. Write "" for a reply with no text.'
        yield message.violation("C16", "content", problem, "invalid_type")
    if message.value.get("tool_calls") == []:
        problem = "is an empty list. Leave the key out when there are no calls."
        yield message.violation("C7", "tool_calls", problem, "empty_array")
    for call in message.children("tool_calls"):
        call.get("id", str)
        if call.value.get("type", "function") == "function":
            function = call.child("function")
            function.get("arguments", str, fix="Send the JSON text that the model wrote.")
            yield from name_violations(function, "C9")


def _pairing_violations(messages: list[Node]) -> Iterator[Violation]:
    """Judge each assistant message with what follows it, since a later turn may reuse an id."""
    starts = [n for n, message in enumerate(messages) if message.value["role"] == "assistant"]
    for start, end in zip([-1, *starts], [*starts, len(messages)], strict=True):
        calls = messages[start].value.get("tool_calls") if start >= 0 else None
        waiting: dict[str, int] = {}
        for call in calls or ():
            waiting[call["id"]] = waiting.get(call["id"], 0) + 1
        intruder = None
        for message in messages[start + 1 : end]:
            if message.value["role"] != "tool":
                intruder = intruder or message
                continue
            call_id = message.value["tool_call_id"]
            if call_id not in waiting:
                problem = (
                    f"this result answers {call_id!r}, but the assistant message before it has no "
                    "such call. Send the assistant message with its tool_calls first."
                )
                yield _misplaced("C2", message, "role", problem)
            elif not waiting[call_id]:
                problem = f"{call_id!r} already has a result. Send exactly one for each call."
                yield _misplaced("C4", message, "tool_call_id", problem)
            else:
                waiting[call_id] -= 1
                if intruder:
                    problem = (
                        f"this {intruder.value['role']} message stands between the call "
                        f"{call_id!r} and its result. Move it after the results."
                    )
                    yield _misplaced("C3", intruder, "role", problem)
        if unanswered := [call_id for call_id, count in waiting.items() if count]:
            problem = (
                f"no result follows for {', '.join(unanswered)}. "
                "Right after this message, add one tool message for each of its calls."
            )
            violation = _misplaced("C1", messages[start], "role", problem)
            yield replace(violation, call_ids=tuple(unanswered))


def _misplaced(rule: str, message: Node, key: str, problem: str) -> Violation:
    # OpenAI writes these paths with a dot before the bracket, unlike its type errors.
    return replace(message.violation(rule, "", problem), param=f"messages.[{message.index}].{key}")
