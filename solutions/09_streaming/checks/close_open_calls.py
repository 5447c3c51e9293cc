import copy
import json
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.transcript import JsonObject, Reply, ToolCall, chat_message

exercise = Exercise(
    hints=[
        "Go through the history twice. The first time, collect the ids that have a result.",
        "The second time, copy each message to a new list. Straight after one that holds calls, "
        "add a result for each of its ids that you did not collect.",
        '`message.get("tool_calls") or []` works for a message of any role. The content is '
        'json.dumps(agent.failure("cancelled", ...)).',
    ],
    why="Knowing the answered ids in advance means that a result can go straight after its "
    "call, wherever that is in the history. A second pass finds nothing open, so it is safe to "
    "run this before every request.",
)

# For each assistant message with calls, whether each call has its result.
Turns = list[list[bool]]


def _outline(messages: list[Any]) -> str:
    def brief(message: JsonObject) -> str:
        ids = [call["id"] for call in message.get("tool_calls") or []]
        about = ", ".join(ids) or message.get("tool_call_id")
        return f"{message.get('role')}({about})" if about else str(message.get("role"))

    return ", ".join(map(brief, messages)) or "empty"


class _Repair:
    """A history, and what the answer made of it."""

    def __init__(self, answer: Any, rng: Random, turns: Turns, *, goes_on: bool) -> None:
        self.open: list[str] = []
        self.before: list[JsonObject] = [
            {"role": "system", "content": word(rng)},
            {"role": "user", "content": word(rng)},
            {"role": "assistant", "content": word(rng)},
        ]
        for turn in turns:
            self._add_turn(rng, turn)
        if goes_on:
            self.before.append({"role": "assistant", "content": word(rng), "tool_calls": None})
            self.before.append({"role": "user", "content": word(rng)})
        self.sent = copy.deepcopy(self.before)
        given = f"The history was: {_outline(self.before)}."
        self.after = attempt(given, answer, self.sent).returned()
        require(
            isinstance(self.after, list) and all(isinstance(m, dict) for m in self.after),
            f"{given}\nYou returned {show(self.after)}, not a list of dicts.",
        )
        self.said = f"{given}\nYou returned: {_outline(self.after)}."

    def _add_turn(self, rng: Random, turn: list[bool]) -> None:
        calls = [ToolCall(f"call_{word(rng)}", "look_up_order", "{}") for _ in turn]
        self.before += [{"role": "user", "content": word(rng)}, chat_message(Reply(calls=calls))]
        for call, answered in reversed(list(zip(calls, turn, strict=True))):
            if answered:
                self.before.append({"role": "tool", "tool_call_id": call.id, "content": word(rng)})
            else:
                self.open.append(call.id)

    def place_of_result(self, call_id: str) -> int:
        places = [
            n
            for n, message in enumerate(self.after)
            if same(message.get("role"), "tool") and same(message.get("tool_call_id"), call_id)
        ]
        require(len(places) == 1, f"{self.said}\n{call_id} has {len(places)} results, not one.")
        return places[0]


@exercise.rule(
    "Every open call gets one result", cases=[[[False]], [[False, False]], [[False, True, False]]]
)
def closes(answer: Any, rng: Random, turns: Turns) -> None:
    repair = _Repair(answer, rng, turns, goes_on=False)
    for call_id in repair.open:
        content = repair.after[repair.place_of_result(call_id)].get("content")
        said = f"The content of your result for the open call {call_id} was {show(content)}."
        report = attempt(said, json.loads, content).value if isinstance(content, str) else None
        require(isinstance(report, dict), f"{said}\nIt should be the JSON text of a failure.")
        assert report is not None
        for key, value in {"ok": False, "error_type": "cancelled", "retryable": False}.items():
            require(same(report.get(key), value), f"{said}\n{key} should be {json.dumps(value)}.")
        text = report.get("message")
        require(isinstance(text, str) and text.strip(), f"{said}\nIts message is missing or empty.")


@exercise.rule(
    "A result follows its call", cases=[[[True, False]], [[False], [True], [False, True]]]
)
def follows(answer: Any, rng: Random, turns: Turns) -> None:
    for goes_on in (True, False):
        repair = _Repair(answer, rng, turns, goes_on=goes_on)
        for call_id in repair.open:
            earlier = repair.after[: repair.place_of_result(call_id)]
            speaker: JsonObject = next((m for m in earlier[::-1] if m.get("role") != "tool"), {})
            require(
                call_id in [call["id"] for call in speaker.get("tool_calls") or []],
                f"{repair.said}\nThe result for {call_id} is parted from its call, so the API "
                "would reject this. Do you add results only at the end?",
            )


@exercise.rule("Everything else is kept", cases=[[], [[True, True]], [[True, False, True], [True]]])
def keeps(answer: Any, rng: Random, turns: Turns) -> None:
    repair = _Repair(answer, rng, turns, goes_on=True)
    rest = [m for m in repair.after if m.get("tool_call_id") not in repair.open]
    require(
        same(rest, repair.before),
        f"{repair.said}\nApart from results for open calls, the messages should be just as they "
        "were. Is one dropped, moved, changed or answered twice?",
    )


@exercise.rule("The history you were given is left as it was", cases=[[[True, False]], [[True]]])
def leaves_input(answer: Any, rng: Random, turns: Turns) -> None:
    repair = _Repair(answer, rng, turns, goes_on=False)
    require(same(repair.sent, repair.before), f"{repair.said}\nYou changed the one you were given.")
    require(
        repair.after is not repair.sent, f"{repair.said}\nThat is the same list, not a new one."
    )
