"""Calls to send, and ways to read what the shop and the model got."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.agent import ToolCall
from dispatchlab.agent.registry import Tool
from dispatchlab.agent.results import error_result
from dispatchlab.checking import require, same, show, word
from dispatchlab.checking.expectations import RuleBroken
from dispatchlab.shop import Shop
from dispatchlab.shop.log import Attempt
from dispatchlab.transcript import JsonObject, parse_or_none

# Each of these is a tool of its own, whose name is easily taken for cancel_order.
LIKE_CANCEL_ORDER = ("cancel_order_reminder", "cancel", "Cancel_Order")


def new_call(rng: Random, name: str, **arguments: object) -> ToolCall:
    return ToolCall(f"call_{rng.randrange(1000, 9999)}", name, json.dumps(arguments))


def new_draft(rng: Random) -> ToolCall:
    amount, reason = rng.randrange(100, 9000), f"Faulty {word(rng).replace('_', ' ')}"
    return new_call(
        rng, "create_refund_draft", ticket_id="T-101", amount_cents=amount, reason=reason
    )


def new_charge(rng: Random, **more: object) -> ToolCall:
    amount = rng.randrange(100, 9000)
    return new_call(rng, "charge_card", order_id="1043", amount_cents=amount, **more)


def as_one_turn(rng: Random, calls: Sequence[ToolCall]) -> list[ToolCall]:
    """Give the calls different ids, which are easily mixed up and not in sorted order."""
    stem = f"call_{rng.randrange(1000, 9999)}"
    ids = [f"{stem}0", stem, f"{stem}00", stem.capitalize(), stem.upper(), f"{stem} "]
    ids += [f"{stem}_{number}" for number in range(len(calls), 0, -1)]
    return [ToolCall(ids[place], call.name, call.arguments) for place, call in enumerate(calls)]


def all_tools(shop: Shop) -> dict[str, Tool]:
    return {**shop.tools, "charge_card": shop.charge_card}


def listed(calls: Sequence[ToolCall]) -> str:
    return "".join(f"\n  {c.id!r}: {c.name} {show(c.arguments)}" for c in calls) or " none"


def _tool_that_saves(name: str) -> Tool:
    def tool(**fields: object) -> JsonObject:
        return {"ok": True, "saved": fields}

    tool.__name__ = name
    return tool


def read_note(text: str) -> str:
    return text


def print_label() -> None:
    raise RuntimeError("The printer is out of paper.")


class Backend:
    """A shop with some further tools, and the witness of what each call did there."""

    def __init__(self) -> None:
        self.shop = Shop()
        further: list[Callable[..., Any]] = [
            read_note,
            print_label,
            *map(_tool_that_saves, ("save_note", *LIKE_CANCEL_ORDER)),
        ]
        self.registry = all_tools(self.shop)
        self.registry |= {tool.__name__: self.shop.logged(tool) for tool in further}

    def must_have_run(self, calls: Sequence[ToolCall], given: str, advice: str = "") -> None:
        """Require that the shop saw each call that fits a tool once, and nothing else."""
        got = Counter(_written(a.tool, a.arguments) for a in self.shop.attempts)
        wanted = Counter(filter(None, map(self._run_of, calls)))
        for run in got | wanted:
            if got[run] != wanted[run]:
                name, arguments = run
                raise RuleBroken(
                    f"{given}\n{name} with {show(json.loads(arguments))} reached the shop "
                    f"{_times(got[run])}, and should reach it {_times(wanted[run])}.\n{advice}"
                )

    def must_report(self, message: Any, call: ToolCall, given: str, advice: str = "") -> None:
        """Require that the message says what came of running the call."""
        run = self._run_of(call)
        if run is None:
            why = "That is what run_tool says of a call that fits no tool."
            must_fail(message, call, "invalid_call", given, why)
            return
        content = content_of(message, call, given)
        runs = [a for a in self.shop.attempts if _written(a.tool, a.arguments) == run]
        require(runs, f"{given}\n{call.id!r} never reached the shop, and should have run.")
        due = [_content_after(call, each) for each in runs]
        if not any(_says_the_same(content, each) for each in due):
            raise RuleBroken(
                f"{given}\nRunning {call.id!r} gave {show(due[0])}, but its result was "
                f"{show(content)}.\n{advice or 'Hand on the message from run_tool as it is.'}"
            )

    def _run_of(self, call: ToolCall) -> tuple[str, str] | None:
        arguments = parse_or_none(call.arguments or "{}")
        if call.name not in self.registry or not isinstance(arguments, dict):
            return None
        return _written(call.name, arguments)


def _written(name: str, arguments: JsonObject) -> tuple[str, str]:
    return name, json.dumps(arguments, sort_keys=True, default=repr)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _content_after(call: ToolCall, run: Attempt) -> str:
    if run.error is not None:
        return error_result(call, run.error).content
    return agent.ToolResult.of(call, run.result).content


def _says_the_same(content: str, due: str) -> bool:
    value = parse_or_none(due)
    return same(content, due) or (isinstance(value, dict) and same(parse_or_none(content), value))


def content_of(message: Any, call: ToolCall, given: str) -> str:
    """Return the content of a tool message, which must answer `call`."""
    if not (
        isinstance(message, dict)
        and same(message.get("role"), "tool")
        and same(message.get("tool_call_id"), call.id)
        and isinstance(message.get("content"), str)
    ):
        raise RuleBroken(
            f"{given}\nA tool message for {call.id!r} was due, and you gave {show(message)}."
        )
    return str(message["content"])


def is_failure(value: object, error_type: str) -> bool:
    return (
        isinstance(value, dict)
        and value.get("ok") is False
        and same(value.get("error_type"), error_type)
    )


def must_fail(message: Any, call: ToolCall, error_type: str, given: str, advice: str = "") -> None:
    content = content_of(message, call, given)
    require(
        is_failure(parse_or_none(content), error_type),
        f"{given}\nThe result for {call.id!r} was {show(content)}.\n"
        f"It should be a failure of the type {error_type!r}, as JSON.\n{advice}",
    )
