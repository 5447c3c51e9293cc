"""The rules of a Responses request, and its Chat form."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dispatchlab.sim.wire.shapes import NULL, Node, Violation, name_violations
from dispatchlab.sim.wire.tool_choice import read_tool_choice
from dispatchlab.sim.wire.tool_schemas import SchemaRules, schema_violations
from dispatchlab.transcript import JsonObject, Reply, ToolCall, chat_message, text_of

# Our own item ids say which reasoning item they came with, so the rule needs no memory.
_CAME_WITH_REASONING = re.compile(r"fc_(sim\d+)r_\d+")
_SCHEMA_RULES = SchemaRules(open_object="R8", optional="R9", no_items="R10", keyword="R11")


def history(body: JsonObject) -> list[JsonObject]:
    given = body.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


def as_chat(body: JsonObject) -> JsonObject:
    messages: list[JsonObject] = []
    if body.get("instructions"):
        messages.append({"role": "system", "content": body["instructions"]})
    for item in history(body):
        kind = _kind(item)
        if kind == "message":
            messages.append({"role": item["role"], "content": text_of(item["content"])})
        elif kind == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            call = ToolCall(item["call_id"], item["name"], item["arguments"])
            calls = chat_message(Reply(calls=[call]))["tool_calls"]
            messages[-1].setdefault("tool_calls", []).extend(calls)
        elif kind == "function_call_output":
            call_id, content = item.get("call_id") or "", text_of(item["output"])
            messages.append({"role": "tool", "tool_call_id": call_id, "content": content})
    tools = [
        {"type": "function", "function": {k: v for k, v in tool.items() if k != "type"}}
        for tool in body.get("tools") or ()
        if tool["type"] == "function"
    ]
    shape = (body.get("text") or {}).get("format")
    return {**body, "messages": messages, "tools": tools, "response_format": shape}


def violations(body: JsonObject) -> Iterator[Violation]:
    request = Node(body)
    request.get("model", str)
    request.get("stream", bool, NULL)
    request.get("instructions", str, NULL)
    request.get("previous_response_id", str, NULL)
    request.get("text", dict, NULL)
    request.get("store", bool, NULL)
    stored = any(body.get(key) for key in ("previous_response_id", "conversation", "prompt"))
    types = (str, list, NULL) if stored else (str, list)
    given = request.get("input", *types)
    items = request.children("input", history=True) if type(given) is list else []
    for item in items:
        yield from _item_violations(item)
    # What a stored conversation or a reference holds is unknown here, so it cannot be faulted.
    if not body.get("conversation") and all(_kind(i.value) != "item_reference" for i in items):
        yield from _pairing_violations(items)
        yield from _reasoning_violations(items)
    for tool in request.children("tools"):
        if tool.get("type", str) == "function":
            yield from name_violations(tool, "R6")
            yield from schema_violations(tool, _SCHEMA_RULES)
    request.get("tool_choice", str, dict, NULL)
    # A stored prompt can bring tools of its own.
    if not body.get("prompt"):
        yield from read_tool_choice(body).violations(request, "R12")


def _kind(item: JsonObject) -> str:
    return item.get("type") or ("item_reference" if item.keys() <= {"id", "type"} else "message")


def _item_violations(item: Node) -> Iterator[Violation]:
    item.get("type", str, NULL)
    item.get("id", str, NULL)
    match _kind(item.value):
        case "item_reference":
            item.get("id", str)
        case "message":
            if item.get("role", str) not in ("user", "assistant", "system", "developer"):
                problem = "is not a role here. Send a result as a function_call_output item."
                yield item.violation("shape", "role", problem, "invalid_value")
            item.get("content", str, list)
        case "function_call":
            for key in ("call_id", "name", "arguments"):
                item.get(key, str)
        case "function_call_output":
            item.get("call_id", str, NULL)
            fix = "Send the result as text under this key, even when it is empty."
            if type(item.get("output", str, list, rule="R5", fix=fix)) is list:
                for part in item.children("output"):
                    part.get("type", str, fix=fix)
        case "reasoning" if "status" in item.value:
            problem = (
                "is not accepted on a reasoning item. Replay with to_dict(), not model_dump()."
            )
            yield item.violation("R7", "status", problem, "unknown_parameter")


def _pairing_violations(items: list[Node]) -> Iterator[Violation]:
    called: set[str] = set()
    waiting: dict[str, Node] = {}
    unanswered: list[Node] = []
    for item in items:
        kind, call_id = _kind(item.value), item.value.get("call_id", "")
        if kind == "function_call":
            called.add(call_id)
            if call_id in waiting:
                unanswered.append(waiting.pop(call_id))
            if not item.value.get("async"):
                waiting[call_id] = item
        elif kind == "function_call_output" and call_id:
            waiting.pop(call_id, None)
            if call_id not in called:
                problem = f"no earlier call has the call_id {call_id!r}. Send the call item first."
                yield _in_input("R2", item, problem)
    for item in [*unanswered, *waiting.values()]:
        problem = (
            f"the call {item.value['call_id']!r} has no output. "
            "Add a function_call_output item with that call_id."
        )
        yield replace(_in_input("R1", item, problem), call_ids=(item.value["call_id"],))


def _reasoning_violations(items: list[Node]) -> Iterator[Violation]:
    replayed = set()
    for position, item in enumerate(items):
        if _kind(item.value) == "reasoning":
            replayed.add(item.value.get("id"))
            after = items[position + 1].value if position + 1 < len(items) else {"role": "user"}
            if after.get("role", "assistant") != "assistant" or _kind(after).endswith("_output"):
                problem = "this reasoning item lacks the item that followed it. Replay both."
                yield _in_input("R4", item, problem)
        origin = _CAME_WITH_REASONING.fullmatch(item.value.get("id") or "")
        if origin and f"rs_{origin[1]}" not in replayed:
            problem = (
                f"the call item {origin[0]!r} came with the reasoning item 'rs_{origin[1]}'. "
                "Replay every output item, in order."
            )
            yield _in_input("R3", item, problem)


def _in_input(rule: str, item: Node, problem: str) -> Violation:
    return replace(item.violation(rule, "", problem), param="input")
