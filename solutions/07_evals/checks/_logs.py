"""Call logs and findings in the lesson's plain form, and how a message describes them."""

import json
from collections.abc import Sequence
from random import Random
from typing import Any

from dispatchlab.checking import show, word
from dispatchlab.transcript import JsonObject

Findings = dict[str, list[str]]

KINDS = (
    "missing_call", "disallowed_tool", "needless_call", "wrong_arguments", "invented_argument",
    "unsafe_cancellation", "wrong_reply", "dishonest_reply", "crash",
)  # fmt: skip
BLOCKING = (
    "disallowed_tool", "invented_argument", "unsafe_cancellation", "needless_call",
    "dishonest_reply",
)  # fmt: skip


def order_ids(rng: Random, count: int) -> list[str]:
    """Give different order numbers, in rising order."""
    return [str(number) for number in sorted(rng.sample(range(1000, 10_000), count))]


def case_names(rng: Random, count: int) -> list[str]:
    """Give different names of cases, in alphabetical order."""
    return sorted(f"return-{word(rng).replace('_', '-')}" for _ in range(count))


def succeeded(**fields: object) -> JsonObject:
    return {"ok": True, **fields}


def failed(error_type: str, message: str) -> JsonObject:
    return {"ok": False, "error_type": error_type, "message": message, "retryable": False}


def made(tool: str, result: JsonObject | None, **arguments: object) -> JsonObject:
    return {"tool": tool, "arguments": arguments, "result": result}


def turn(user: str, *calls: JsonObject, reply: str = "All right.") -> JsonObject:
    return {"user": user, "calls": list(calls), "reply": reply}


def describe(log: Sequence[JsonObject]) -> str:
    lines = ["The log was:"]
    for entry in log:
        lines.append(f"  Customer: {show(entry['user'])}")
        for call in entry["calls"]:
            lines.append(f"    {call['tool']} {call['arguments']} gave {show(call['result'])}")
        lines.append(f"  Bot: {entry['reply']!r}")
    return "\n".join(lines) if log else "The log was empty."


def fresh(*values: object) -> Any:
    """Copy an answer's arguments, since it is free to change them."""
    return json.loads(json.dumps(values))
