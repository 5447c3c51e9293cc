"""What the checks of `anthropic_turn` and `responses_turn` share."""

import json
from collections.abc import Sequence
from random import Random
from typing import Any

from dispatchlab.agent import ToolCall, ToolResult, TruncatedReply
from dispatchlab.checking import attempt, require, same, show, word


def arguments(rng: Random) -> dict[str, object]:
    return {word(rng): "it's é", "gift": True, "note": None}


def as_sent(value: Any) -> Any:
    """What the SDK would send: its own objects as dicts, and tuples as lists."""
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: as_sent(inner) for key, inner in value.items()}
    return [as_sent(inner) for inner in value] if isinstance(value, list | tuple) else value


class Turn:
    """One use of an answer on a reply that holds `calls`. Every second call fails."""

    def __init__(
        self, answer: Any, reply: object, given: str, calls: Sequence[ToolCall], contents: list[str]
    ) -> None:
        self.given, self.calls = given, calls
        self.ran: list[ToolCall] = []
        self.results = {
            call.id: ToolResult(call.id, content, is_error=position % 2 == 1)
            for position, (call, content) in enumerate(zip(calls, contents, strict=True))
        }
        self.outcome = attempt(given, answer, reply, self._run)

    def _run(self, tool_call: Any) -> ToolResult:
        got = f"{self.given}\nYou gave run {show(tool_call)}."
        require(isinstance(tool_call, ToolCall), f"{got}\nIt takes an agent.ToolCall.")
        require(
            tool_call.id in list(self.results),
            f"{got}\nThe ids to answer are {list(self.results)}. Which field did you read?",
        )
        self.ran.append(tool_call)
        return self.results[tool_call.id]

    def entries(self) -> list[dict[str, Any]]:
        """What the answer would add to the history."""
        refused = isinstance(self.outcome.error, TruncatedReply)
        advice = "Raise that only if the reply was cut off and also has calls." if refused else ""
        entries: list[dict[str, Any]] = as_sent(self.outcome.returned(advice))
        require(
            isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries),
            f"{self.given}\nYou returned {show(self.outcome.value)}.\n"
            "It should be one flat list of what to add to the history.",
        )
        return entries

    def must_run_each_call(self, *, any_spacing: bool) -> None:
        self.outcome.returned()
        ran, wanted = ([(call.id, call.name) for call in side] for side in (self.ran, self.calls))
        require(
            same(ran, wanted),
            f"{self.given}\nYou ran {show(ran)}, and should run {show(wanted)}.\n"
            "Do you pick the calls by their type, and go through them all once?",
        )
        for got, call in zip(self.ran, self.calls, strict=True):
            text = _respaced(got.arguments) if any_spacing else got.arguments
            require(
                same(text, _respaced(call.arguments) if any_spacing else call.arguments),
                f"{self.given}\nYou gave run the arguments {show(got.arguments)}.\n"
                f"They should be the text {call.arguments!r}"
                + (", or other JSON for the same object." if any_spacing else ", untouched."),
            )

    def must_refuse_as_cut_off(self) -> None:
        require(
            not self.ran,
            f"{self.given}\nYou ran {show(self.ran)}.\nLook for the cut before you run anything.",
        )
        self.outcome.raised(TruncatedReply)


def _respaced(text: Any) -> str | None:
    try:
        return json.dumps(json.loads(text), sort_keys=True) if isinstance(text, str) else None
    except ValueError:
        return None


def contents(rng: Random, count: int) -> list[str]:
    return [f'{word(rng)} "{word(rng)}"' for _ in range(count)]
