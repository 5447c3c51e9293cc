"""The functions that rebuild a whole reply from the events of a stream, one for each API."""

import json
from collections.abc import Iterable

from dispatchlab.agent.replies import TruncatedReply, arguments_as_text
from dispatchlab.transcript import JsonObject, parse_or_none, text_of

_PASSING_FAILURES = ("server_error", "rate_limit_exceeded")


class StreamCut(TruncatedReply):
    """The stream ended before the provider said that the reply was complete."""


def assemble_chat(chunks: Iterable[JsonObject]) -> JsonObject:
    """Join Chat Completions chunks into the body that an unstreamed request would have got."""
    message: JsonObject = {"role": "assistant", "content": ""}
    calls = _ChatCalls()
    finish_reason = usage = None
    for chunk in chunks:
        usage = chunk.get("usage") or usage
        # Azure's content filter sends chunks with no choices, and choices with no delta.
        for choice in (chunk.get("choices") or ())[:1]:
            # Once a reply has ended badly, a later "stop" does not make it whole.
            if finish_reason in (None, "stop", "tool_calls"):
                finish_reason = choice.get("finish_reason") or finish_reason
            delta = choice.get("delta") or {}
            _add_delta(message, delta)
            for piece in delta.get("tool_calls") or ():
                calls.add(piece)
    if finish_reason is None:
        raise StreamCut("The stream ended without a finish reason.")
    message["tool_calls"] = calls.so_far
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def _add_delta(message: JsonObject, delta: JsonObject) -> None:
    """Add all of a delta but its calls to the message so far."""
    message["content"] += text_of(delta.get("content"))
    for key in ("refusal", "reasoning_content"):
        if delta.get(key) is not None:
            message[key] = message.get(key, "") + delta[key]
    for detail in delta.get("reasoning_details") or ():
        _add_reasoning(message.setdefault("reasoning_details", []), detail)
    if delta.get("extra_content"):
        message["extra_content"] = delta["extra_content"]


def _add_reasoning(details: list[JsonObject], piece: JsonObject) -> None:
    """Join the pieces of one of OpenRouter's thoughts, since its signature is for the whole."""
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    last = details[-1] if details else {}
    if key and all(last.get(part) == piece.get(part) for part in ("type", "index")):
        whole = (last.get(key) or "") + (piece.get(key) or "")
        last |= _stated(piece) | {key: whole}
    else:
        details.append(dict(piece))


class _ChatCalls:
    """The calls of a Chat Completions stream, which arrive in pieces."""

    def __init__(self) -> None:
        self.so_far: list[JsonObject] = []
        self._latest_at: dict[int | None, JsonObject] = {}

    def add(self, piece: JsonObject) -> None:
        """Add a piece to the call that it continues, or start a call with it."""
        call = self._continued_by(piece)
        if call is None:
            call = {"id": None, "type": "function", "function": {"name": "", "arguments": ""}}
            self.so_far.append(call)
        self._latest_at[piece.get("index")] = self._latest_at[None] = call
        part = piece.get("function") or {}
        call["id"] = piece.get("id") or call["id"]
        call["function"]["name"] = part.get("name") or call["function"]["name"]
        call["function"]["arguments"] += arguments_as_text(part.get("arguments") or "")
        if piece.get("extra_content"):
            call["extra_content"] = piece["extra_content"]

    def _continued_by(self, piece: JsonObject) -> JsonObject | None:
        """Find a piece's call. Some servers give every call the index 0, and Gemini gives none."""
        latest = self._latest_at.get(piece.get("index"))
        if latest is None:
            return None
        if piece.get("id") and latest["id"] and piece["id"] != latest["id"]:
            return next((call for call in self.so_far if call["id"] == piece["id"]), None)
        # With no id to go by, a piece that names a tool after a whole call starts another.
        part = piece.get("function") or {}
        opens_a_call = part.get("name") and (part.get("arguments") or piece.get("index") is None)
        if opens_a_call and not piece.get("id"):
            is_whole = parse_or_none(latest["function"]["arguments"]) is not None
            return None if is_whole else latest
        return latest


def assemble_responses(events: Iterable[JsonObject]) -> JsonObject:
    """Return the whole response from Responses events."""
    items = []
    for event in events:
        if event["type"] == "response.output_item.done":
            items.append(event["item"])
        elif event["type"] in ("response.completed", "response.incomplete", "response.failed"):
            response = event["response"]
            if (response.get("error") or {}).get("code") in _PASSING_FAILURES:
                raise StreamCut(f"The response failed: {response['error']}")
            # Some gateways leave the items out of the last event.
            status = event["type"].removeprefix("response.")
            return {"status": status, **response, "output": response.get("output") or items}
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
            case {"index": index, "delta": {"type": "citations_delta", "citation": citation}}:
                blocks[index]["citations"] = [*(blocks[index].get("citations") or ()), citation]
            case {"index": index, "delta": {"type": kind, **delta}}:
                key = kind.removesuffix("_delta")
                if key in ("text", "thinking", "signature"):
                    blocks[index][key] = f"{blocks[index].get(key) or ''}{delta[key]}"
            case {"type": "message_delta"}:
                message |= _stated(event["delta"])
                message["usage"] = _stated(message.get("usage")) | _stated(event.get("usage"))
    if message.get("stop_reason") is None:
        raise StreamCut("The stream ended without a stop reason.")
    for index, text in inputs.items():
        try:
            blocks[index]["input"] = json.loads(text or "{}")
        except ValueError:
            # Kept as text, so that the dispatcher refuses it and the model hears why.
            blocks[index]["input"] = text
    return {**message, "content": list(blocks.values())}


def _stated(fields: JsonObject | None) -> JsonObject:
    return {key: value for key, value in (fields or {}).items() if value is not None}
