import copy
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.transcript import JsonObject, Reply, chat_message

from ._inputs import Bench, said

exercise = Exercise(
    hints=[
        "Work with two positions: where the opening system messages end, and where the part "
        "that you keep starts. The second may not come before the first.",
        "Beware of messages[-keep:]. With keep=0 it is the whole list.",
        "Results directly follow their call. So a result has lost its call exactly when it "
        "stands at the front of the part that you keep. Move the start on until none does.",
    ],
    why="Cutting from the front can never leave a call without its results, only results without "
    "their call, and those all stand at the cut. Moving the cut forward drops them and stays "
    "within `keep`. Moving it back would also be valid, but could keep any number of messages.",
    finished=[agent.trim_history],
)

_ROLES = {"s": "system", "u": "user", "a": "assistant"}


def _history(shape: str, rng: Random) -> list[JsonObject]:
    """A letter is a message in that role. A digit is a turn with that many calls."""
    bench, messages = Bench(rng), []
    for mark in shape:
        if mark in _ROLES:
            messages.append(said(_ROLES[mark], rng))
            continue
        calls = [bench.search() for _ in range(int(mark))]
        messages.append(chat_message(Reply(calls=calls)))
        messages += [agent.ToolResult(call.id, word(rng)).to_chat() for call in calls]
    return messages


def _given(messages: list[JsonObject], keep: int) -> str:
    roles = [f"{n} {'calls' if 'tool_calls' in m else m['role']}" for n, m in enumerate(messages)]
    return f"keep was {keep}, and the history was: {', '.join(roles) or 'empty'}."


def _must_keep(
    trim_history: Any, messages: list[JsonObject], keep: int, positions: list[int], advice: str
) -> None:
    given = _given(messages, keep)
    kept = attempt(given, trim_history, copy.deepcopy(messages), keep).returned(advice)
    require(isinstance(kept, list), f"{given}\nYou returned {show(kept)}, which is not a list.")
    found = [next((n for n, m in enumerate(messages) if same(k, m)), k) for k in kept]
    require(
        same(found, positions),
        f"{given}\nYou kept the messages {show(found)}, and should keep {positions}.\n{advice}",
    )


@exercise.rule("The latest messages are kept")
def latest(trim_history: Any, rng: Random) -> None:
    messages = _history("ua" * rng.randint(2, 3) + "u", rng)
    count = len(messages)
    for keep in (2, 3, 1, 0, count, count + 2):
        positions = list(range(max(0, count - keep), count))
        _must_keep(trim_history, messages, keep, positions, "Where does your slice start?")
    _must_keep(trim_history, [], 2, [], "An empty history stays empty.")


@exercise.rule("The opening system messages always stay")
def opening(trim_history: Any, rng: Random) -> None:
    advice = (
        "Those at the very start stay, once each, and do not count. A later one is not special."
    )
    for shape, keep, positions in (
        ("suau", 2, [0, 2, 3]),
        ("ssuau", 1, [0, 1, 4]),
        ("ssu", 0, [0, 1]),
        ("sua", 5, [0, 1, 2]),
        ("ss", 1, [0, 1]),
        ("susau", 2, [0, 3, 4]),
        ("suasu", 2, [0, 3, 4]),
        ("usau", 1, [3]),
    ):
        _must_keep(trim_history, _history(shape, rng), keep, positions, advice)


@exercise.rule("No result is parted from its call")
def no_orphans(trim_history: Any, rng: Random) -> None:
    advice = "Drop each result whose call does not fit, and nothing else."
    for shape, keep, positions in (
        ("u1a", 2, [3]),
        ("u3au", 4, [5, 6]),
        ("u2a", 4, [1, 2, 3, 4]),
        ("u21a", 5, [4, 5, 6]),
        ("su2", 1, [0]),
        ("u2", 2, []),
        ("u1au1", 4, [3, 4, 5, 6]),
    ):
        _must_keep(trim_history, _history(shape, rng), keep, positions, advice)


@exercise.rule("The history is left as it was")
def unchanged(trim_history: Any, rng: Random) -> None:
    before = _history("su2au", rng)
    for keep in (3, 20):
        messages, given = copy.deepcopy(before), _given(before, keep)
        kept = attempt(given, trim_history, messages, keep).returned()
        require(same(messages, before), f"{given}\nYou changed it. Do you pop or delete from it?")
        require(kept is not messages, f"{given}\nYou returned that very list, not a new one.")
