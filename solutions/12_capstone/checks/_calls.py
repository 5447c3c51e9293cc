"""The tools and the inputs with which the calls of a repaired bot are tested."""

import copy
import json
from collections.abc import Sequence
from random import Random
from typing import Any

from dispatchlab.checking import draw, require, same, show
from dispatchlab.shop import Shop
from dispatchlab.sim import call
from dispatchlab.transcript import ToolCall, calls_in

from ._conversation import Conversation, converse, parsed, require_failure, results_in

SIGNATURES = {
    "ping": "ping()",
    "note": "note(text: str = '', sizes: list[int] | None = None)",
    "reserve": "reserve(size: int, wide: bool = False, idempotency_key: str = '')",
}


def ping() -> str:
    return "pong"


def note(text: str = "", sizes: list[int] | None = None) -> dict[str, object]:
    return {"text": text, "sizes": sizes}


def reserve(size: int, wide: bool = False, idempotency_key: str = "") -> str:
    return "reserved"


def logged_tools(*functions: Any) -> tuple[Shop, dict[str, Any]]:
    """Make a registry of these functions, and a shop whose `attempts` show their runs."""
    shop = Shop()
    return shop, {function.__name__: shop.logged(function) for function in functions}


def require_refused(
    bot: Any, rng: Random, bad: Sequence[ToolCall], *, in_company: bool = False
) -> None:
    """Send the bad calls in one reply, between two good ones if they are `in_company`."""
    shop, tools = logged_tools(ping, note, reserve)
    good = [call("ping")] if in_company else []
    calls = [*good, *bad, *good]
    given = f"One reply held these calls: {', '.join(map(_described, calls))}."
    talk = converse(bot, rng, given, [calls], tools)
    if len(bad) > 1 and not same(talk.outcome.value, talk.last_words):
        # One call that does the same harm makes a clearer message.
        for one in bad:
            require_refused(bot, rng, [one], in_company=in_company)
    for asked, result in zip(calls, talk.results(len(calls)), strict=True):
        if asked in good:
            talk.require(same(result, "pong"), f"The good call to ping got {show(result)}.")
        else:
            known = f"The tools are {', '.join(tools)}."
            about = f"The tool is {SIGNATURES[asked.name]}." if asked.name in tools else known
            said = f"The model called {_described(asked)}. {about}"
            require_failure(said, result, "invalid_call")
    ran = [attempt.tool for attempt in shop.attempts]
    talk.require(
        ran == ["ping", "ping"] if in_company else not ran,
        f"These tools ran: {show(ran)}. Only a good call may run, once.",
    )


def busy_reply(rng: Random) -> list[tuple[ToolCall, object]]:
    """Write twelve good calls to ping, note and Wrap_Gift, each with the result that it needs."""
    size = rng.randrange(36, 46)
    notes: list[dict[str, Any]] = [
        {"text": f"[{size}]", "sizes": [size + 1, size, size + 1, size + 2]},
        {"text": draw.awkward_text(rng), "sizes": None},
        {"text": "", "sizes": []},
        {"text": "null", "sizes": [0]},
    ]
    gifts: list[dict[str, Any]] = [
        {"name": draw.text(rng), "tool": "0042", "giftNote": {"To": None}},
        {"name": "", "arguments": 0, "scope": False, "price": 0.1 + 0.2, "ribbon": None},
    ]
    wishes: list[tuple[str, Any, object]] = [("ping", "", "pong")]
    wishes += [("note", arguments, arguments) for arguments in notes]
    wishes += [("Wrap_Gift", arguments, arguments) for arguments in gifts]
    wishes += [("note", "", note()), ("note", f" {json.dumps(notes[0], indent=1)}\n", notes[0])]
    wishes += [("ping", "{}", "pong")] * 3
    ids = draw.call_ids(rng, len(wishes))
    return [
        (call(name, arguments, id=call_id), copy.deepcopy(result))
        for call_id, (name, arguments, result) in zip(ids, wishes, strict=True)
    ]


def require_answered(talk: Conversation, wanted: Sequence[tuple[ToolCall, object]]) -> None:
    """Demand that the last request holds each call, and each result in the same order."""
    contents, sent = talk.contents(len(wanted)), talk.last_sent()
    ids = [result["tool_call_id"] for result in results_in(sent)]
    asked_ids = [asked.id for asked, _ in wanted]
    talk.require(
        ids == asked_ids,
        f"The calls had the ids {asked_ids}, and the results {ids}. Is the order kept?",
    )
    echoed = [c for message in sent if message["role"] == "assistant" for c in calls_in(message)]
    for (asked, result), content, echo in zip(wanted, contents, echoed, strict=True):
        given = f"Among other calls, the model called {_described(asked)}."
        require(
            same(content if isinstance(result, str) else parsed(content), result),
            f"{given}\nIt was told {show(content)}, and the tool's value is {show(result)}.\n"
            "Do the arguments reach the tool as they are, and its value the model?",
        )
        require(
            echo.name == asked.name
            and same(parsed(echo.arguments or "{}"), parsed(asked.arguments or "{}")),
            f"{given}\nIn the history, that call became {_described(echo)}.",
        )


def require_offers(talk: Conversation, parameters: dict[str, set[str]]) -> None:
    """Demand that each request offers each tool once, with at least these parameters."""
    for number, request in enumerate(talk.simulator.requests, start=1):
        offered = [tool["function"] for tool in request.get("tools") or ()]
        names = [function["name"] for function in offered]
        talk.require(
            sorted(names) == sorted(parameters),
            f"Request {number} offered {show(names)}, and the tools are {show(list(parameters))}.",
        )
        for function in offered:
            described = function.get("parameters", {}).get("properties", {})
            talk.require(
                parameters[function["name"]] <= set(described),
                f"Request {number} offered {function['name']} without its parameters.",
            )


def _described(asked: ToolCall) -> str:
    return f"{asked.name} with {show(asked.arguments)}"
