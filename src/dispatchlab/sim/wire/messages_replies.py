"""A reply, or an error, as Anthropic Messages sends it."""

import json
from itertools import chain

from pydantic_core import from_json

from dispatchlab.sim.wire.delivery import Delivery, named_events
from dispatchlab.sim.wire.messages_requests import signature, thinks
from dispatchlab.transcript import JsonObject

_STOP_REASONS = {
    "stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens",
    "content_filter": "refusal", "pause_turn": "pause_turn",
}  # fmt: skip
_ERROR_TYPES = {
    401: "authentication_error", 403: "permission_error", 404: "not_found_error",
    413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
}  # fmt: skip


def error(
    status: int, message: str, kind: str | None, param: str | None, code: str | None
) -> JsonObject:
    usual = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
    return {"type": "error", "error": {"type": kind or usual, "message": message}}


def body(delivery: Delivery) -> JsonObject:
    reply = delivery.reply
    content: list[JsonObject] = []
    if reply.reasoning or thinks(delivery.request):
        thinking = reply.reasoning or "Working out what to do next."
        content.append({"type": "thinking", "thinking": thinking, "signature": signature(thinking)})
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    content += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": _input(call.arguments)}
        for call in reply.calls
    ]
    return {
        "id": f"msg_sim{delivery.serial}",
        "type": "message",
        "role": "assistant",
        "model": delivery.request["model"],
        "content": content,
        "stop_reason": _STOP_REASONS[reply.finish],
        "stop_sequence": None,
        "usage": {"input_tokens": delivery.input_tokens, "output_tokens": delivery.output_tokens},
    }


def events(delivery: Delivery) -> list[str]:
    message = body(delivery)
    before_calls = len(message["content"]) - len(delivery.reply.calls)
    blocks = [
        _block_events(delivery, n, block, n - before_calls)
        for n, block in enumerate(message["content"])
    ]
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    return named_events(
        [
            {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
            *chain.from_iterable(blocks[:before_calls]),
            *delivery.merge(blocks[before_calls:]),
            {"type": "message_delta", "delta": ending, "usage": message["usage"]},
            {"type": "message_stop"},
        ]
    )


def _input(arguments: str) -> JsonObject:
    """Parse as much of a call's arguments as possible, since this API can only send an object."""
    try:
        parsed = from_json(arguments, allow_partial=True, allow_inf_nan=False)
    except (TypeError, ValueError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _block_events(delivery: Delivery, index: int, block: JsonObject, call: int) -> list[JsonObject]:
    kind = block["type"]
    if kind == "tool_use":
        opened: JsonObject = {"input": {}}
        text = delivery.reply.calls[call].arguments
        if text and delivery.reply.finish != "length":
            text = json.dumps(block["input"], ensure_ascii=False)
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in delivery.pieces(text)]
    else:
        opened = {key: "" for key in block if key != "type"}
        deltas = [{"type": f"{kind}_delta", kind: piece} for piece in delivery.pieces(block[kind])]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
    return [
        {"type": "content_block_start", "index": index, "content_block": block | opened},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]
