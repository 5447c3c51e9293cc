"""The ways in which a model's reply can end, and the reader for a Chat Completions reply.

Many providers speak Chat Completions, each with small differences. They are evened out here.
"""

import json
import uuid

from dispatchlab.agent.registry import portable_name
from dispatchlab.transcript import FinishReason, JsonObject, ToolCall, parse_or_none, text_of

# OpenAI's own finish reasons come first in each set. Compatible servers add the rest.
_FINISHED = {
    "stop", "tool_calls", "function_call",
    "", "tool_call", "tool_use", "end_turn", "stop_sequence", "eos", "eos_token", "complete",
}  # fmt: skip
_OUT_OF_TOKENS = {"length", "model_length", "max_tokens"}
_FILTERED = {"content_filter", "refusal", "safety", "recitation", "prohibited_content"}


class TruncatedReply(RuntimeError):
    """The model was cut off, so its calls may be incomplete. None of them ran."""


class FailedReply(RuntimeError):
    """The provider answered, but said that the reply had failed. None of its calls ran."""


def chat_ending(finish_reason: str | None, refusal: str | None = None) -> FinishReason | None:
    """Say how a Chat reply ended: `length`, `content_filter`, or None if it is whole.

    Any other ending raises `FailedReply`, because a call is only safe to run from a whole reply.
    """
    # Gemini adds a detail, as in "content_filter: PROHIBITED_CONTENT".
    reason = (finish_reason or "").partition(":")[0].lower()
    if refusal or reason in _FILTERED:
        return "content_filter"
    if reason in _OUT_OF_TOKENS:
        return "length"
    if reason in _FINISHED:
        return None
    raise FailedReply(f"The reply ended with the finish reason {finish_reason!r}.")


def chat_text(content: object, refusal: str | None = None) -> str:
    """Return the words of a reply. Mistral sends them as parts, beside the model's thinking."""
    return text_of(content) or refusal or ""


def complete_chat_calls(message: JsonObject) -> list[JsonObject]:
    """Return a message's calls in OpenAI's own form, with whatever else the server put in them.

    A missing or repeated id is replaced in the message itself, so each reading gives the same one.
    """
    calls: list[JsonObject] = []
    for call in message.get("tool_calls") or ():
        if (call.get("type") or "function") != "function":
            continue
        if not call.get("id") or any(call["id"] == earlier["id"] for earlier in calls):
            # Nine letters and digits are the only form that Mistral takes back.
            call["id"] = uuid.uuid4().hex[:9]
        sent = call.get("function") or {}
        function = {
            "name": sent.get("name") or "",
            "arguments": arguments_as_text(sent.get("arguments")),
        }
        extras = {key: value for key, value in call.items() if key != "index" and value is not None}
        calls.append({**extras, "type": "function", "function": function})
    return calls


def fit_to_send_back(function: JsonObject) -> JsonObject:
    """Copy a call's name and arguments into the history, in a form that every server takes.

    A model can invent a name such as "shop.find", or write broken JSON. Some servers then refuse
    each later request. The call's result tells the model what was wrong.
    """
    is_an_object = isinstance(parse_or_none(function["arguments"]), dict)
    arguments = function["arguments"] if is_an_object else "{}"
    return {**function, "name": portable_name(function["name"]), "arguments": arguments}


def as_tool_call(call: JsonObject) -> ToolCall:
    """Turn one of `complete_chat_calls` into a call in no provider's format."""
    return ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])


def arguments_as_text(arguments: object) -> str:
    """Return a call's arguments as text. Some servers send them parsed, or leave them out."""
    if arguments is None:
        return "{}"
    return arguments if isinstance(arguments, str) else json.dumps(arguments)
