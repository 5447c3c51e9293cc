"""The functions that rebuild a whole reply from the events of a stream, one for each API."""

import json
from collections.abc import Iterable

from dispatchlab.agent.loop import TruncatedReply
from dispatchlab.transcript import JsonObject


class StreamCut(TruncatedReply):
    """The stream ended before the provider said that the reply was complete."""


def assemble_chat(chunks: Iterable[JsonObject]) -> JsonObject:
    """Join Chat Completions chunks into the body that an unstreamed request would have got."""
    text = ""
    finish_reason = usage = None
    calls: list[JsonObject] = []
    open_at: dict[int, JsonObject] = {}
    for chunk in chunks:
        usage = chunk.get("usage") or usage
        for choice in chunk["choices"][:1]:
            finish_reason = choice.get("finish_reason") or finish_reason
            text += choice["delta"].get("content") or choice["delta"].get("refusal") or ""
            for piece in choice["delta"].get("tool_calls") or ():
                call = open_at.get(piece["index"])
                # Some servers give every call the index 0, so a new id starts a new call.
                if call is None or (piece.get("id") and piece["id"] != call["id"]):
                    function = {"name": "", "arguments": ""}
                    call = {"id": piece.get("id"), "type": "function", "function": function}
                    open_at[piece["index"]] = call
                    calls.append(call)
                part = piece.get("function") or {}
                call["function"]["name"] = part.get("name") or call["function"]["name"]
                call["function"]["arguments"] += part.get("arguments") or ""
    if finish_reason is None:
        raise StreamCut("The stream ended without a finish reason.")
    message = {"role": "assistant", "content": text, "tool_calls": calls}
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def assemble_responses(events: Iterable[JsonObject]) -> JsonObject:
    """Return the whole response from Responses events. The last event carries all of it."""
    for event in events:
        if event["type"] in ("response.completed", "response.incomplete"):
            return dict(event["response"])
        if event["type"] == "response.failed":
            raise StreamCut(f"The response failed: {event['response'].get('error')}")
    raise StreamCut("The stream ended before the response was complete.")


def assemble_messages(events: Iterable[JsonObject]) -> JsonObject:
    """Join Anthropic Messages events into a whole message."""
    message: JsonObject = {}
    blocks: dict[int, JsonObject] = {}
    inputs: dict[int, str] = {}
    for event in events:
        match event:
            case {"type": "message_start"}:
                message = dict(event["message"])
            case {"type": "content_block_start", "index": index}:
                blocks[index] = dict(event["content_block"])
            case {"index": index, "delta": {"type": "input_json_delta", "partial_json": piece}}:
                inputs[index] = inputs.get(index, "") + piece
            case {"index": index, "delta": {"type": kind, **delta}}:
                key = kind.removesuffix("_delta")
                if key in ("text", "thinking", "signature"):
                    blocks[index][key] = blocks[index].get(key, "") + delta[key]
            case {"type": "message_delta"}:
                message["stop_reason"] = event["delta"].get("stop_reason")
                counted = {key: n for key, n in event["usage"].items() if n is not None}
                message["usage"] = message["usage"] | counted
    if message.get("stop_reason") is None:
        raise StreamCut("The stream ended without a stop reason.")
    for index, text in inputs.items():
        try:
            blocks[index]["input"] = json.loads(text or "{}")
        except ValueError:
            # Kept as text, so that the dispatcher refuses it and the model hears why.
            blocks[index]["input"] = text
    return {**message, "content": list(blocks.values())}
