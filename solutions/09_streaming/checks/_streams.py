"""Builds streams of chunks from the calls that they should give, and sends them to an assembler."""

import json
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any

from dispatchlab.agent import ToolCall
from dispatchlab.checking import Outcome, attempt, draw, require, same, show
from dispatchlab.transcript import JsonObject

from ._listing import listed

USAGE: JsonObject = {"choices": [], "usage": {"total_tokens": 57}}
_LONGEST_LINE = 400


def some_calls(rng: Random, count: int) -> list[ToolCall]:
    """Make calls that `fragments` cuts in two. All but the third are for one tool."""
    name = draw.tool_name(rng)
    return [
        ToolCall(
            call_id,
            draw.tool_name(rng).title() if position == 2 else name,
            json.dumps({"order_id": draw.order_id(rng)}),
        )
        for position, call_id in enumerate(draw.call_ids(rng, count))
    ]


def fragments(call: ToolCall, index: int, size: int = 12) -> list[JsonObject]:
    """Cut a call into fragments, each with up to `size` characters of its arguments."""
    text = call.arguments
    first, *rest = [text[n : n + size] for n in range(0, len(text), size)] or [""]
    head = {"index": index, "id": call.id, "function": {"name": call.name, "arguments": first}}
    return [head, *({"index": index, "function": {"arguments": piece}} for piece in rest)]


def chunk(delta: JsonObject, reason: str | None = None) -> JsonObject:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


def stream(pieces: Sequence[JsonObject], reason: str | None = "tool_calls") -> list[JsonObject]:
    """Give each fragment a chunk of its own, and then finish, if there is a reason."""
    chunks = [chunk({"tool_calls": [piece]}) for piece in pieces]
    return [*chunks, chunk({}, reason)] if reason else chunks


def send(
    assemble: Any,
    chunks: list[JsonObject],
    container: Callable[[list[JsonObject]], Iterable[JsonObject]] = iter,
) -> Outcome:
    """Call the assembler on a copy of the chunks, which by default it can read only once."""
    given = f"The stream's deltas were:{listed(chunks, _describe)}"
    return attempt(given, assemble, container(json.loads(json.dumps(chunks))))


def must_give(assemble: Any, chunks: list[JsonObject], calls: list[ToolCall], advice: str) -> None:
    must_be(send(assemble, chunks), calls, advice)


def must_be(outcome: Outcome, calls: list[ToolCall], advice: str) -> None:
    got = outcome.returned(advice)
    said = f"{outcome.given}\nYou returned {show(got)}"
    require(
        isinstance(got, list) and all(isinstance(call, ToolCall) for call in got),
        f"{said}, not a list of agent.ToolCall.",
    )
    require(
        len(got) == len(calls),
        f"{said}\nThe number of calls should be {len(calls)}, not {len(got)}.\n{advice}",
    )
    for position, (made, call) in enumerate(zip(got, calls, strict=True)):
        for field, expected in vars(call).items():
            value = getattr(made, field)
            require(
                same(value, expected),
                f"{outcome.given}\nresult[{position}].{field} is {show(value)}, "
                f"and should be {show(expected)}.\n{advice}",
            )


def _describe(sent: JsonObject) -> str:
    if not sent["choices"]:
        return f"no delta, in the chunk {sent}"
    [choice] = sent["choices"]
    line = str(choice["delta"])
    if len(line) > _LONGEST_LINE:
        line = show(choice["delta"])
    if reason := choice.get("finish_reason", "left out"):
        line += f", finish_reason {reason}"
    return f"{line}, in a chunk that counts tokens too" if sent.get("usage") else line
