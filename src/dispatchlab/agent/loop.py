"""The loop at its plainest: ask, run, answer, repeat. `Agent` adds what production needs."""

from collections.abc import Sequence
from typing import Any

from dispatchlab.agent.registry import Tools, portable_name
from dispatchlab.agent.results import run_call
from dispatchlab.agent.schemas import tool_definitions
from dispatchlab.transcript import JsonObject


class TurnLimitReached(RuntimeError):
    """The model was still asking for tools after the last request that was allowed."""


class TruncatedReply(RuntimeError):
    """The model was cut off, so its calls may be incomplete. None of them ran."""


def run_loop(
    client: Any,
    messages: list[JsonObject],
    registry: Tools,
    max_turns: int = 8,
    *,
    model: str = "simulated",
) -> str:
    """Talk to an OpenAI client until the model answers in words, and return them.

    `messages` grows in place. Even after an exception, every call in it has its result.
    """
    offer = {"tools": tool_definitions(registry)} if registry else {}
    for _ in range(max_turns):
        choice = client.chat.completions.create(model=model, messages=messages, **offer).choices[0]
        message = choice.message
        # The calls decide, not the finish reason: some servers say "stop" beside a call.
        if not message.tool_calls:
            messages.append({"role": "assistant", "content": message.content or ""})
            return message.content or ""
        if choice.finish_reason == "length":
            raise TruncatedReply("The model ran out of tokens while writing a call.")
        results = [run_call(call, registry) for call in message.tool_calls]
        echo = message.to_dict()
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
