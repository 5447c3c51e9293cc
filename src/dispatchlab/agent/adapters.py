"""The adapters, which put all that differs between the three APIs behind one interface."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from dispatchlab.agent.replies import (
    FailedReply,
    as_tool_call,
    chat_ending,
    chat_text,
    complete_chat_calls,
    fit_to_send_back,
)
from dispatchlab.agent.results import ToolResult
from dispatchlab.agent.streams import assemble_chat, assemble_messages, assemble_responses
from dispatchlab.transcript import FinishReason, JsonObject, Reply, ToolCall, text_of

# Gemini, OpenRouter and DeepSeek keep the model's thinking here, and want it back.
_THINKING_KEYS = ("extra_content", "reasoning_details", "reasoning_content")
_ANTHROPIC_ENDINGS: dict[str, FinishReason | None] = {
    "end_turn": None,
    "stop_sequence": None,
    "tool_use": None,
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
    "pause_turn": "pause_turn",
}
# Anthropic counts the input that it cached, or read from its cache, apart from the rest.
_ANTHROPIC_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Adapter(Protocol):
    """The interface through which an `Agent` talks to one provider's API.

    Bodies and events are plain dicts: use `to_dict()` on what an SDK returns.
    """

    def define(self, schema: JsonObject) -> JsonObject:
        """Turn a `tool_schema` into this API's tool definition."""

    def create(self, client: Any, history: list[JsonObject], system: str, **options: Any) -> Any:
        """Make the request. With an async client, await what this returns."""

    def assemble(self, events: Iterable[JsonObject]) -> JsonObject:
        """Join a stream's events into one body."""

    def read(self, body: JsonObject) -> Reply:
        """Read the text, the calls and the tokens used from a body, or raise `FailedReply`.

        A reply that was refused or filtered has the finish reason `content_filter`, and no calls.
        """

    def echo(self, body: JsonObject) -> list[JsonObject]:
        """Return the messages that put this reply into the history."""

    def answer(self, results: Sequence[ToolResult]) -> list[JsonObject]:
        """Return the messages that put one turn's results into the history."""


class ChatAdapter:
    """The adapter for OpenAI's Chat Completions API."""

    def define(self, schema: JsonObject) -> JsonObject:
        return {"type": "function", "function": schema}

    def create(self, client: Any, history: list[JsonObject], system: str, **options: Any) -> Any:
        opening = [{"role": "system", "content": system}] if system else []
        if options.get("stream"):
            options["stream_options"] = {"include_usage": True}
        return client.chat.completions.create(messages=opening + history, **options)

    def assemble(self, events: Iterable[JsonObject]) -> JsonObject:
        return assemble_chat(events)

    def read(self, body: JsonObject) -> Reply:
        choice = (body.get("choices") or [{"error": "it has no choices"}])[0]
        if error := body.get("error") or choice.get("error"):
            raise FailedReply(f"The reply failed: {error}")
        usage = body.get("usage") or {}
        message = choice.get("message") or {}
        ending = chat_ending(choice.get("finish_reason"), message.get("refusal"))
        calls = [] if ending == "content_filter" else complete_chat_calls(message)
        return Reply(
            text=chat_text(message.get("content"), message.get("refusal")),
            calls=[as_tool_call(call) for call in calls],
            finish_reason=ending,
            input_tokens=usage.get("prompt_tokens"),
            output_tokens=usage.get("completion_tokens"),
        )

    def echo(self, body: JsonObject) -> list[JsonObject]:
        reply, message = self.read(body), body["choices"][0].get("message") or {}
        thinking = {key: message[key] for key in _THINKING_KEYS if message.get(key) is not None}
        if not reply.calls:
            # Mistral refuses an assistant's message that is empty.
            return [{"role": "assistant", "content": reply.text or "(no reply)"} | thinking]
        calls = [
            call | {"function": fit_to_send_back(call["function"])}
            for call in complete_chat_calls(message)
        ]
        return [
            {"role": "assistant", "content": reply.text or None, "tool_calls": calls} | thinking
        ]

    def answer(self, results: Sequence[ToolResult]) -> list[JsonObject]:
        return [result.to_chat() for result in results]


class ResponsesAdapter:
    """The adapter for OpenAI's Responses API, with the history kept on our side."""

    def define(self, schema: JsonObject) -> JsonObject:
        return {"type": "function", "strict": False, **schema}

    def create(self, client: Any, history: list[JsonObject], system: str, **options: Any) -> Any:
        if system:
            options["instructions"] = system
        return client.responses.create(input=history, **options)

    def assemble(self, events: Iterable[JsonObject]) -> JsonObject:
        return assemble_responses(events)

    def read(self, body: JsonObject) -> Reply:
        status = body.get("status") or "completed"
        if body.get("error") or status not in ("completed", "incomplete"):
            raise FailedReply(f"The response is {status}: {body.get('error') or 'no reason given'}")
        output, usage = body["output"], body.get("usage") or {}
        parts = [part for item in output if item["type"] == "message" for part in item["content"]]
        refusal = "".join(part.get("refusal") or "" for part in parts)
        asked = [item for item in output if item["type"] == "function_call"]
        ending: FinishReason | None = None
        if refusal or (body.get("incomplete_details") or {}).get("reason") == "content_filter":
            ending, asked = "content_filter", []
        elif "incomplete" in (status, *(item.get("status") for item in asked)):
            ending = "length"
        return Reply(
            text=text_of(parts) + refusal,
            calls=[ToolCall(item["call_id"], item["name"], item["arguments"]) for item in asked],
            finish_reason=ending,
            input_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
        )

    def echo(self, body: JsonObject) -> list[JsonObject]:
        reply = self.read(body)
        if reply.finish == "content_filter":
            return [{"role": "assistant", "content": reply.text}] if reply.text else []
        items = [{k: v for k, v in item.items() if v is not None} for item in body["output"]]
        # The API can send what it will not take back: a broken call, or a reasoning's status.
        for item in items:
            if item["type"] == "function_call":
                item |= fit_to_send_back(item)
            elif item["type"] == "reasoning":
                item.pop("status", None)
        # Reasoning must come back with the item that it led to, and is refused without one.
        while items and items[-1]["type"] == "reasoning":
            items.pop()
        return items

    def answer(self, results: Sequence[ToolResult]) -> list[JsonObject]:
        return [
            {"type": "function_call_output", "call_id": result.call_id, "output": result.content}
            for result in results
        ]


@dataclass(frozen=True)
class MessagesAdapter:
    """The adapter for Anthropic's Messages API.

    Attributes:
        max_tokens: The limit on each reply, which this API requires.
    """

    max_tokens: int = 4096

    def define(self, schema: JsonObject) -> JsonObject:
        rest = {key: value for key, value in schema.items() if key != "parameters"}
        return {**rest, "input_schema": schema["parameters"]}

    def create(self, client: Any, history: list[JsonObject], system: str, **options: Any) -> Any:
        if system:
            options["system"] = system
        return client.messages.create(messages=history, max_tokens=self.max_tokens, **options)

    def assemble(self, events: Iterable[JsonObject]) -> JsonObject:
        return assemble_messages(events)

    def read(self, body: JsonObject) -> Reply:
        if body.get("stop_reason") not in _ANTHROPIC_ENDINGS:
            raise FailedReply(f"The reply ended with the stop reason {body.get('stop_reason')!r}.")
        ending, usage = _ANTHROPIC_ENDINGS[body["stop_reason"]], body.get("usage") or {}
        text = text_of(body["content"])
        asked = [block for block in body["content"] if block["type"] == "tool_use"]
        if ending == "content_filter":
            text, asked = text or (body.get("stop_details") or {}).get("explanation") or "", []
        return Reply(
            text=text,
            calls=[ToolCall(b["id"], b["name"], json.dumps(b["input"])) for b in asked],
            finish_reason=ending,
            input_tokens=sum(usage.get(key) or 0 for key in _ANTHROPIC_INPUTS),
            output_tokens=usage.get("output_tokens"),
        )

    def echo(self, body: JsonObject) -> list[JsonObject]:
        if body.get("stop_reason") == "refusal":
            return []
        # The API can send what it will not take back: empty text, or input that is no object.
        blocks = [
            block if isinstance(block.get("input", {}), dict) else {**block, "input": {}}
            for block in body["content"]
            if block["type"] != "text" or block["text"].strip()
        ]
        return [{"role": "assistant", "content": blocks}] if blocks else []

    def answer(self, results: Sequence[ToolResult]) -> list[JsonObject]:
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": result.call_id,
                "content": result.content or ("The tool failed." if result.is_error else ""),
                "is_error": result.is_error,
            }
            for result in results
        ]
        return [{"role": "user", "content": blocks}] if blocks else []
