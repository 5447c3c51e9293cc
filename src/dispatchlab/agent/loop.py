"""The loop at its plainest: ask, run, answer, repeat. `Agent` adds what production needs."""

from collections.abc import Sequence
from typing import Any

from dispatchlab.agent.registry import Tools, portable_name
from dispatchlab.agent.replies import (
    FailedReply,
    TruncatedReply,
    as_tool_call,
    chat_ending,
    chat_text,
    complete_chat_calls,
)
from dispatchlab.agent.results import execute
from dispatchlab.agent.schemas import tool_definitions
from dispatchlab.transcript import JsonObject, text_of


class TurnLimitReached(RuntimeError):
    """The model was still asking for tools after the last request that was allowed."""


def run_loop(
    client: Any,
    messages: list[JsonObject],
    registry: Tools,
    max_turns: int = 8,
    *,
    model: str = "simulated",
) -> str:
    """Talk to an OpenAI client until the model answers in words, and return them.

    `messages` grows in place. Even after an exception, every call in it has its result. No call
    runs from a reply that was cut off, refused or filtered, or that failed.
    """
    offer = {"tools": tool_definitions(registry)} if registry else {}
    for _ in range(max_turns):
        completion = client.chat.completions.create(model=model, messages=messages, **offer)
        if not completion.choices:
            raise FailedReply(f"The reply has no choices: {completion}")
        choice = completion.choices[0]
        message = choice.message
        refusal = text_of(getattr(message, "refusal", None))
        ending = chat_ending(text_of(getattr(choice, "finish_reason", None)), refusal)
        # The calls decide whether to go on: some servers say "stop" beside a call.
        if not message.tool_calls or ending == "content_filter":
            text = chat_text(message.content, refusal)
            messages.append({"role": "assistant", "content": text})
            return text
        if ending == "length":
            raise TruncatedReply("The model ran out of tokens while writing a call.")
        echo = message.to_dict()
        echo["tool_calls"] = complete_chat_calls(echo)
        results = [execute(as_tool_call(call), registry).to_chat() for call in echo["tool_calls"]]
        for call in echo["tool_calls"]:
            # The model can invent a name, such as "shop.find", that its API will not take back.
            call["function"]["name"] = portable_name(call["function"]["name"])
        messages += [echo, *results]
    raise TurnLimitReached(f"No answer after {max_turns} requests.")


def trim_history(messages: Sequence[JsonObject], keep: int) -> list[JsonObject]:
    """Return the opening system messages and at most `keep` of the latest others.

    The messages are in Chat form. A result whose call does not fit is dropped with it.
    """
    opening = 0
    while opening < len(messages) and messages[opening]["role"] in ("system", "developer"):
        opening += 1
    start = max(opening, len(messages) - keep)
    while start < len(messages) and messages[start]["role"] == "tool":
        start += 1
    return [*messages[:opening], *messages[start:]]
