"""The rules of an Anthropic Messages request, and its Chat form."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace

from dispatchlab.sim.wire.shapes import NULL, Malformed, Node, Violation, name_violations
from dispatchlab.sim.wire.tool_choice import read_tool_choice
from dispatchlab.transcript import JsonObject, Reply, ToolCall, chat_message, text_of

SIGNATURE_PREFIX = "simulated"
_ID = re.compile(r"[a-zA-Z0-9_-]+")

_MessageWithBlocks = tuple[Node, list[Node]]


def signature(thinking: str) -> str:
    return SIGNATURE_PREFIX + hashlib.sha256(thinking.encode(errors="replace")).hexdigest()[:32]


def thinks(body: JsonObject) -> bool:
    return (body.get("thinking") or {}).get("type") == "enabled"


def history(body: JsonObject) -> list[JsonObject]:
    return list(body["messages"])


def as_chat(body: JsonObject) -> JsonObject:
    messages: list[JsonObject] = []
    if body.get("system"):
        messages.append({"role": "system", "content": text_of(body["system"])})
    for message in body["messages"]:
        text = text_of(message["content"])
        blocks = message["content"] if isinstance(message["content"], list) else []
        if message["role"] == "assistant":
            calls = [
                ToolCall(block["id"], block["name"], json.dumps(block["input"], ensure_ascii=False))
                for block in blocks
                if block["type"] == "tool_use"
            ]
            messages.append(chat_message(Reply(text, calls)))
            continue
        results = [
            {"role": "tool", "tool_call_id": b["tool_use_id"], "content": text_of(b.get("content"))}
            for b in blocks
            if b["type"] == "tool_result"
        ]
        messages += results
        if text or not results:
            messages.append({"role": message["role"], "content": text})
    tools = [
        {"type": "function", "function": {**tool, "parameters": tool.get("input_schema")}}
        for tool in body.get("tools") or ()
    ]
    shape = (body.get("output_config") or {}).get("format")
    return {**body, "messages": messages, "tools": tools, "response_format": shape}


def violations(body: JsonObject) -> Iterator[Violation]:
    request = Node(body, dotted=True)
    request.get("model", str)
    request.get("max_tokens", int)
    request.get("stream", bool, NULL)
    request.get("system", str, list, NULL)
    request.get("thinking", dict, NULL)
    request.get("output_config", dict, NULL)
    if not request.get("messages", list):
        yield request.violation("shape", "messages", "is empty. Send a message.")
    turns = [(m, _blocks(m)) for m in request.children("messages", history=True)]
    for message, blocks in turns:
        is_prefill = message is turns[-1][0] and message.value["role"] == "assistant"
        if not message.value["content"] and not is_prefill:
            yield message.violation("A14", "", "this message is empty. Leave it out.")
        for block in blocks:
            yield from _block_violations(block, message.value["role"])
    spoken = [turn for turn in turns if turn[0].value["role"] != "system"]
    yield from _pairing_violations(spoken)
    if thinks(body):
        yield from _dropped_thinking(spoken)
    yield from _tool_violations(request)
    request.get("tool_choice", dict, NULL, fix='Write it as {"type": "auto"}.')
    choice = read_tool_choice(body)
    yield from choice.violations(request, "A15")
    if choice.demands_a_call and thinks(body):
        problem = "cannot force a call while thinking is enabled. Use auto, or turn thinking off."
        yield request.violation("A16", "tool_choice", problem)


def _blocks(message: Node) -> list[Node]:
    if message.get("role", str) not in ("user", "assistant", "system"):
        problem = "must be user or assistant. Send results as tool_result blocks in a user message."
        raise Malformed(message.violation("shape", "role", problem))
    return message.children("content") if type(message.get("content", str, list)) is list else []


def _block_violations(block: Node, role: str) -> Iterator[Violation]:
    kind = block.get("type", str)
    owner = {"tool_use": "assistant", "tool_result": "user"}.get(kind, role)
    if role != owner:
        raise Malformed(block.violation("shape", "", f"{kind} belongs in a {owner} message."))
    typed = Node(block.value, block.at(kind[:50]), block.index, dotted=True)
    if kind == "text" and not typed.get("text", str):
        yield Violation("A13", f"messages: the text block at {block.path} is empty. Leave it out.",
                        index=block.index)  # fmt: skip
    elif kind == "tool_use":
        typed.get("name", str)
        typed.get("input", dict, rule="A6", fix="Send the arguments parsed, not as JSON text.")
        if not _ID.fullmatch(typed.get("id", str)):
            yield typed.violation("A7", "id", "use only letters, digits, underscores and hyphens.")
    elif kind == "tool_result":
        typed.get("tool_use_id", str)
        content = typed.get("content", str, list, NULL, fix="Turn the value into text first.")
        for part in typed.children("content") if type(content) is list else ():
            part.get("type", str, fix="A list here holds blocks. Turn the value into text first.")
        if typed.get("is_error", bool, NULL) and not content:
            yield typed.violation("A8", "", "an error result is empty. Say what went wrong.")
    elif kind == "thinking":
        signed, expected = typed.get("signature", str), signature(typed.get("thinking", str))
        # A real provider's signature cannot be verified here, so it passes.
        if not signed or (SIGNATURE_PREFIX in signed and signed != expected):
            yield block.violation(
                "A10", "", "this thinking block was altered. Replay it as it came."
            )


def _pairing_violations(turns: list[_MessageWithBlocks]) -> Iterator[Violation]:
    used: set[str] = set()
    running: set[str] = set()
    asked: list[str] = []
    for position, (_, blocks) in enumerate([*turns, (Node({}), [])]):
        results = [block for block in blocks if block.value["type"] == "tool_result"]
        answered: set[str] = set()
        expected = set(asked)
        for block in results:
            call_id = block.value["tool_use_id"]
            if call_id not in running and call_id in answered:
                yield block.violation("A5", "", f"{call_id!r} already has a result. Send only one.")
            elif call_id not in running and call_id not in expected:
                problem = (
                    f"this result answers {call_id!r}, but the previous message has no such "
                    "tool_use block. Send the assistant message with its calls first."
                )
                yield block.violation("A2", "", problem)
            answered.add(call_id)
            if block.value.get("status") == "running":
                running.add(call_id)
            else:
                running.discard(call_id)
        if missing := [call_id for call_id in asked if call_id not in answered]:
            problem = (
                f"the next message has no result for {', '.join(missing)}. "
                "Answer all of this message's calls in one user message."
            )
            violation = turns[position - 1][0].violation("A1", "", problem)
            yield replace(violation, call_ids=tuple(missing))
        elif asked and blocks[len(results) - 1] is not results[-1]:
            problem = "the next message must open with its tool_result blocks. Put text after them."
            yield turns[position - 1][0].violation("A3", "", problem)
        asked = []
        for block in blocks:
            if block.value["type"] == "tool_use":
                call_id = block.value["id"]
                asked.append(call_id)
                if call_id in used:
                    violation = block.violation(
                        "A4", "", f"the id {call_id!r} is taken. Use a new one."
                    )
                    yield replace(violation, call_ids=(call_id,))
                used.add(call_id)


def _dropped_thinking(turns: list[_MessageWithBlocks]) -> Iterator[Violation]:
    """Yield a violation if a reply was sent back without the thinking that it needs.

    Only the tool loop in progress needs its thinking, and only in its first reply.
    """
    opening = None
    for message, blocks in turns:
        kinds = {block.value["type"] for block in blocks}
        if message.value["role"] == "user" and "tool_result" not in kinds:
            opening = None
        elif "tool_use" in kinds:
            opening = opening or blocks[0]
    if opening and opening.value["type"] not in ("thinking", "redacted_thinking"):
        problem = "with thinking enabled, this reply must open with its thinking block. Replay it."
        yield opening.violation("A9", "type", problem)


def _tool_violations(request: Node) -> Iterator[Violation]:
    names: set[str] = set()
    for tool in request.children("tools"):
        if tool.get("type", str, NULL) in (None, "custom"):
            yield from name_violations(tool, "A12", "custom.name", most=128)
            schema = tool.get("input_schema", dict)
            if schema and schema.get("type") != "object":
                yield tool.violation("A17", "custom.input_schema.type", 'must be "object".')
        elif tool.value["type"] == "function":
            problem = "this tool is in OpenAI's form. Give it a name and an input_schema."
            yield tool.violation("A18", "type", problem)
        if name := tool.get("name", str, NULL):
            if name in names:
                yield request.violation("A11", "tools", f"two are named {name!r}. Rename one.")
            names.add(name)
