import copy
import json
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.agent import ToolCall
from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.transcript import JsonObject, Reply, chat_message

from ._evidence import must_fail, new_call

exercise = Exercise(
    hints=[
        "First work out which calls have no result. Then the answer is the old messages, a "
        "refusal for each of those calls, and the user's message, in that order.",
        "Walk through the messages with a dict of the calls that wait. An assistant message fills "
        "it afresh, and a tool message takes one out.",
        "message.get('tool_calls') or [] covers a missing key and None. refusal wants a ToolCall: "
        "agent.ToolCall(c['id'], c['function']['name'], c['function']['arguments']).",
    ],
    why="Each assistant message starts the count afresh, so an old result cannot answer a new "
    "call that has the same id. The function is given no registry: whatever the customer's "
    "message says, it has no way to run the call that was waiting.",
    finished=[agent.Agent.send],
)


def _result(rng: Random, call: ToolCall) -> JsonObject:
    return agent.ToolResult.of(call, {"ok": True, "note": word(rng)}).to_chat()


def _paused(rng: Random, answered: list[bool]) -> tuple[list[JsonObject], list[ToolCall]]:
    """A history that ends in a paused turn, and the calls that wait."""
    calls = [
        new_call(rng, "look_up_order" if done else "cancel_order", order_id=word(rng))
        for done in answered
    ]
    waiting = [call for call, done in zip(calls, answered, strict=True) if not done]
    results = [_result(rng, call) for call in calls if call not in waiting]
    opening = {"role": "user", "content": word(rng)}
    return [opening, chat_message(Reply(calls=calls)), *results], waiting


def _outline(messages: Any) -> str:
    def line(message: Any) -> str:
        if not isinstance(message, dict):
            return show(message)
        if calls := message.get("tool_calls"):
            return f"assistant calls {', '.join(c['id'] for c in calls)}"
        if message.get("role") == "tool":
            return f"result for {message.get('tool_call_id')}"
        return f"{message.get('role')} says {show(message.get('content'))}"

    return "".join(f"\n  {line(message)}" for message in messages) or " nothing"


def _must_close(
    add: Any, rng: Random, history: list[JsonObject], waiting: list[ToolCall], advice: str = ""
) -> None:
    text = f"Yes, {word(rng)}. "
    given = f"The user said {text!r}, and the history held:{_outline(history)}"
    got = attempt(given, add, copy.deepcopy(history), text).returned()
    require(isinstance(got, list), f"{given}\nYou returned {show(got)}, not a list.")
    given += f"\nYou returned:{_outline(got)}"
    require(
        same(got[: len(history)], history), f"{given}\nIt should open with the history, unchanged."
    )
    require(
        same(got[len(history) :][-1:], [{"role": "user", "content": text}]),
        f"{given}\nIt should end with {show({'role': 'user', 'content': text})}.",
    )
    added = got[len(history) : -1]
    by_id = {m.get("tool_call_id"): m for m in added if isinstance(m, dict)}
    ids = [call.id for call in waiting]
    require(
        len(added) == len(ids) and set(by_id) == set(ids),
        f"{given}\nThe calls that needed a new result were: {', '.join(ids) or 'none'}.\n{advice}",
    )
    for call in waiting:
        must_fail(by_id[call.id], call, "approval_required", given)


@exercise.rule("Each waiting call gets a result", cases=[1, 3])
def closes(add: Any, rng: Random, count: int) -> None:
    _must_close(add, rng, *_paused(rng, [False] * count))


@exercise.rule(
    "No call gets a second result", cases=[[True, False], [False, True, False, True], [True, True]]
)
def no_second_result(add: Any, rng: Random, answered: list[bool]) -> None:
    advice = "The last message may be a sibling's result. Which ids are answered already?"
    _must_close(add, rng, *_paused(rng, answered), advice)


@exercise.rule("An old result answers no new call")
def reused_id(add: Any, rng: Random) -> None:
    history, waiting = _paused(rng, [False])
    old = ToolCall(waiting[0].id, "look_up_order", json.dumps({"order_id": word(rng)}))
    earlier, _ = _paused(rng, [True])
    earlier += [chat_message(Reply(calls=[old])), _result(rng, old), chat_message(Reply("Done."))]
    advice = "An id was used twice. Count only the results after the last assistant message."
    _must_close(add, rng, earlier + history, waiting, advice)


@exercise.rule("The user's message comes last")
def user_last(add: Any, rng: Random) -> None:
    finished, _ = _paused(rng, [True])
    words = chat_message(Reply(word(rng)))
    for history in (
        [],
        [{"role": "system", "content": word(rng)}],
        [*finished, words],
        [*finished, {**words, "tool_calls": None}],
    ):
        _must_close(add, rng, history, [])
    _must_close(add, rng, *_paused(rng, [False]))


@exercise.rule("The history is left as it was")
def unchanged(add: Any, rng: Random) -> None:
    for answered in ([True, False], [True]):
        history, _ = _paused(rng, answered)
        before = copy.deepcopy(history)
        given = f"The history held:{_outline(history)}"
        attempt(given, add, history, word(rng)).returned()
        require(
            same(history, before),
            f"{given}\nAfterwards that same list held:{_outline(history)}\nBuild a new list.",
        )
