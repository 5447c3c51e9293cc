"""The adapters, which put all that differs between the three APIs behind one interface."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from dispatchlab.agent.registry import portable_name
from dispatchlab.agent.results import ToolResult
from dispatchlab.agent.streams import assemble_chat, assemble_messages, assemble_responses
from dispatchlab.transcript import JsonObject, Reply, ToolCall, calls_in, chat_message, text_of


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
        """Read the text, the calls and the tokens used from a body."""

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
        choice, usage = body["choices"][0], body.get("usage") or {}
        return Reply(
            text=choice["message"].get("content") or choice["message"].get("refusal") or "",
            calls=calls_in(choice["message"]),
            finish_reason="length" if choice["finish_reason"] == "length" else None,
            input_tokens=usage.get("prompt_tokens"),
            output_tokens=usage.get("completion_tokens"),
        )

    def echo(self, body: JsonObject) -> list[JsonObject]:
        reply = self.read(body)
        calls = [replace(call, name=portable_name(call.name)) for call in reply.calls]
        return [chat_message(replace(reply, calls=calls))]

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
        output, usage = body["output"], body.get("usage") or {}
        return Reply(
            text="".join(text_of(item["content"]) for item in output if item["type"] == "message"),
            calls=[
                ToolCall(item["call_id"], item["name"], item["arguments"])
                for item in output
                if item["type"] == "function_call"
            ],
            finish_reason="length" if body.get("status") == "incomplete" else None,
            input_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
        )

    def echo(self, body: JsonObject) -> list[JsonObject]:
        items = [{k: v for k, v in item.items() if v is not None} for item in body["output"]]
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
        cut = body["stop_reason"] in ("max_tokens", "model_context_window_exceeded")
        return Reply(
            text=text_of(body["content"]),
            calls=[
                ToolCall(block["id"], block["name"], json.dumps(block["input"]))
                for block in body["content"]
                if block["type"] == "tool_use"
            ],
            finish_reason="length" if cut else None,
            input_tokens=body["usage"]["input_tokens"],
            output_tokens=body["usage"]["output_tokens"],
        )

    def echo(self, body: JsonObject) -> list[JsonObject]:
        # The API can send what it will not take back: empty text, or input that is no object.
        blocks = [
            block if isinstance(block.get("input", {}), dict) else {**block, "input": {}}
            for block in body["content"]
            if block.get("text") != ""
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
