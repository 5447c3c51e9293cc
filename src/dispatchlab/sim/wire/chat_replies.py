"""A reply as Chat Completions sends it."""

import json

from dispatchlab.sim.wire.delivery import CREATED, Delivery
from dispatchlab.transcript import JsonObject, chat_message


def body(delivery: Delivery) -> JsonObject:
    message = chat_message(delivery.reply)
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(delivery)}
    return _envelope(delivery, "chat.completion", [choice]) | {"usage": _usage(delivery)}


def events(delivery: Delivery) -> list[str]:
    reply = delivery.reply
    deltas: list[JsonObject] = [{"role": "assistant"}]
    deltas += [{"content": piece} for piece in delivery.pieces(reply.text)]
    deltas += delivery.merge(_call_deltas(delivery, n) for n in range(len(reply.calls)))
    choices: list[JsonObject] = [
        {"index": 0, "delta": delta, "finish_reason": None} for delta in deltas
    ]
    choices.append({"index": 0, "delta": {}, "finish_reason": _finish_reason(delivery)})
    chunks = [_envelope(delivery, "chat.completion.chunk", [choice]) for choice in choices]
    if (delivery.request.get("stream_options") or {}).get("include_usage"):
        chunks.append({**chunks[-1], "choices": [], "usage": _usage(delivery)})
    return [f"data: {json.dumps(chunk)}\n\n" for chunk in chunks] + ["data: [DONE]\n\n"]


def _finish_reason(delivery: Delivery) -> str:
    # Only Anthropic pauses a turn.
    return "stop" if delivery.reply.finish == "pause_turn" else delivery.reply.finish


def _call_deltas(delivery: Delivery, position: int) -> list[JsonObject]:
    call = delivery.reply.calls[position]
    index = 0 if delivery.order == "same_index" else position
    function = {"name": call.name, "arguments": ""}
    parts: list[JsonObject] = [{"id": call.id, "type": "function", "function": function}]
    parts += [{"function": {"arguments": piece}} for piece in delivery.pieces(call.arguments)]
    return [{"tool_calls": [{"index": index, **part}]} for part in parts]


def _envelope(delivery: Delivery, kind: str, choices: list[JsonObject]) -> JsonObject:
    return {
        "id": f"chatcmpl-sim{delivery.serial}",
        "object": kind,
        "created": CREATED,
        "model": delivery.request["model"],
        "choices": choices,
    }


def _usage(delivery: Delivery) -> JsonObject:
    return {
        "prompt_tokens": delivery.input_tokens,
        "completion_tokens": delivery.output_tokens,
        "total_tokens": delivery.input_tokens + delivery.output_tokens,
    }
