"""A reply as the Responses API sends it."""

from dispatchlab.sim.wire.delivery import CREATED, Delivery, named_events
from dispatchlab.transcript import JsonObject

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


def body(delivery: Delivery) -> JsonObject:
    reason = _INCOMPLETE.get(delivery.reply.finish)
    status = "incomplete" if reason else "completed"
    return {
        "id": f"resp_sim{delivery.serial}",
        "object": "response",
        "created_at": CREATED,
        "model": delivery.request["model"],
        "status": status,
        "error": None,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": _output(delivery, status),
        "parallel_tool_calls": True,
        "tool_choice": delivery.request.get("tool_choice") or "auto",
        "tools": [],
        "usage": {
            "input_tokens": delivery.input_tokens,
            "output_tokens": delivery.output_tokens,
            "total_tokens": delivery.input_tokens + delivery.output_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def events(delivery: Delivery) -> list[str]:
    response = body(delivery)
    started: JsonObject = {
        "status": "in_progress",
        "output": [],
        "usage": None,
        "incomplete_details": None,
    }
    items = [_item_events(delivery, n, item) for n, item in enumerate(response["output"])]
    before_calls = len(items) - len(delivery.reply.calls)
    sent = [
        {"type": "response.created", "response": response | started},
        *(event for item in items[:before_calls] for event in item),
        *delivery.merge(items[before_calls:]),
        {"type": f"response.{response['status']}", "response": response},
    ]
    return named_events({**event, "sequence_number": n} for n, event in enumerate(sent))


def _output(delivery: Delivery, status: str) -> list[JsonObject]:
    reply, origin = delivery.reply, f"sim{delivery.serial}"
    output: list[JsonObject] = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        output.append({"id": f"rs_{origin}", "type": "reasoning", "summary": summary})
        origin += "r"
    if reply.text or not reply.calls:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        message = {"id": f"msg_{origin}", "type": "message", "role": "assistant"}
        output.append({**message, "status": status, "content": content})
    for position, call in enumerate(reply.calls):
        item = {"id": f"fc_{origin}_{position}", "type": "function_call", "status": status}
        output.append({**item, "call_id": call.id, "name": call.name, "arguments": call.arguments})
    return output


def _item_events(delivery: Delivery, index: int, item: JsonObject) -> list[JsonObject]:
    opened: JsonObject = {}
    middle: list[tuple[str, JsonObject]] = []
    if item["type"] == "function_call":
        opened = {"arguments": "", "status": "in_progress"}
        pieces = delivery.pieces(item["arguments"])
        middle = [("function_call_arguments.delta", {"delta": piece}) for piece in pieces]
        whole = {"name": item["name"], "arguments": item["arguments"]}
        middle.append(("function_call_arguments.done", whole))
    elif item["type"] == "message":
        opened, part = {"content": [], "status": "in_progress"}, item["content"][0]
        first: JsonObject = {"content_index": 0}
        text = {**first, "logprobs": []}
        middle = [
            ("content_part.added", {**first, "part": {**part, "text": ""}}),
            *(("output_text.delta", {**text, "delta": p}) for p in delivery.pieces(part["text"])),
            ("output_text.done", {**text, "text": part["text"]}),
            ("content_part.done", {**first, "part": part}),
        ]
    return [
        {"type": "response.output_item.added", "output_index": index, "item": item | opened},
        *(
            {"type": f"response.{kind}", "output_index": index, "item_id": item["id"], **rest}
            for kind, rest in middle
        ),
        {"type": "response.output_item.done", "output_index": index, "item": item},
    ]
