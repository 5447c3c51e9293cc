"""Calls to send, and ways to read what the shop and the model got."""

import json
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any

from dispatchlab.agent import ToolCall
from dispatchlab.agent.registry import Tool
from dispatchlab.checking import attempt, require, same, show, word
from dispatchlab.shop import Shop


def new_call(rng: Random, name: str, **arguments: object) -> ToolCall:
    return ToolCall(f"call_{word(rng)}", name, json.dumps(arguments))


def new_draft(rng: Random) -> ToolCall:
    amount = rng.randrange(100, 9000)
    return new_call(
        rng, "create_refund_draft", ticket_id="T-101", amount_cents=amount, reason=word(rng)
    )


def all_tools(shop: Shop) -> dict[str, Tool]:
    return {**shop.tools, "charge_card": shop.charge_card}


def listed(calls: Sequence[ToolCall]) -> str:
    return "".join(f"\n  {c.id}: {c.name} {c.arguments}" for c in calls) or " none"


def must_have_run(shop: Shop, calls: Sequence[ToolCall], given: str, advice: str = "") -> None:
    """The shop saw each of these calls once, in any order, and nothing else."""
    got = Counter(_written(a.tool, a.arguments) for a in shop.attempts)
    wanted = Counter(_written(c.name, json.loads(c.arguments)) for c in calls)
    for run in got | wanted:
        require(
            got[run] == wanted[run],
            f"{given}\n{run} reached the shop {_times(got[run])}, and should reach it "
            f"{_times(wanted[run])}.\n{advice}",
        )


def _written(name: str, arguments: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in sorted(arguments.items()))})"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def content_of(message: Any, call: ToolCall, given: str) -> Any:
    """The parsed content of a tool message that answers `call`."""
    require(
        isinstance(message, dict)
        and same(message.get("role"), "tool")
        and same(message.get("tool_call_id"), call.id)
        and isinstance(message.get("content"), str),
        f"{given}\nA tool message for {call.id} was due, and you gave {show(message)}.",
    )
    said = f"{given}\nWe parsed the content for {call.id}, {show(message['content'])}, as JSON."
    return attempt(said, json.loads, message["content"]).returned()


def must_fail(message: Any, call: ToolCall, error_type: str, given: str) -> None:
    content = content_of(message, call, given)
    require(
        isinstance(content, dict)
        and content.get("ok") is False
        and content.get("error_type") == error_type,
        f"{given}\nThe result for {call.id} was {show(content)}.\n"
        f"It should be a failure of the type {error_type!r}.",
    )


def must_carry(message: Any, call: ToolCall, value: object, given: str) -> None:
    content = content_of(message, call, given)
    require(
        same(content, value),
        f"{given}\nThe tool returned {show(value)}, but the result for {call.id} "
        f"was {show(content)}.",
    )
