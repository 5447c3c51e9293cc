import json
from collections.abc import Sequence
from random import Random
from typing import Any

from dispatchlab.agent import BudgetExceeded, ToolCall
from dispatchlab.agent.budgets import Spending, fingerprint
from dispatchlab.checking import Exercise, Outcome, attempt, word
from dispatchlab.transcript import Reply

exercise = Exercise(
    hints=[
        "There are two faults. Which tokens does the first line leave out? And look at the stuck "
        "model's four calls: are any two of those records equal?",
        "Sum both counts over all the replies, with `or 0` for a None. For repeats, count a key "
        "made of the name and the arguments, without the id.",
        "json.dumps(json.loads(text), sort_keys=True) gives one spelling for each meaning. Read "
        '"" as "{}" first, and if parsing raises ValueError, use the text itself.',
    ],
    why="Each call is reduced to a key that leaves out what does not matter: the id, the spacing "
    "and the order of keys. Text that does not parse is its own key, so the guard cannot crash "
    "on the very model that it is there to stop.",
    finished=[fingerprint, Spending.before_request, Spending.after_reply],
)


def _tokens(answer: Any, counts: Sequence[tuple[int | None, int | None]], limit: int) -> Outcome:
    replies = [Reply("Hello.", input_tokens=read, output_tokens=wrote) for read, wrote in counts]
    given = f"max_tokens was {limit}, and the replies' (input, output) tokens were {counts}."
    return attempt(given, answer, replies, limit, 3)


def _repeats(answer: Any, rng: Random, turns: list[list[tuple[str, str]]], limit: int) -> Outcome:
    replies = [
        Reply(
            "", [ToolCall(f"call_{word(rng)}", *c) for c in turn], input_tokens=9, output_tokens=1
        )
        for turn in turns
    ]
    lines = "".join(
        f"\n  reply {n}: {call.id} {call.name} {call.arguments!r}"
        for n, reply in enumerate(replies, start=1)
        for call in reply.calls
    )
    given = f"max_repeats was {limit}, tokens were plentiful, and the calls were:{lines}"
    return attempt(given, answer, replies, 5000, limit)


@exercise.rule("Within budget, nothing happens")
def within(answer: Any, rng: Random) -> None:
    read, wrote = rng.randint(100, 900), rng.randint(10, 90)
    _tokens(answer, [], 1).equals(None)
    _tokens(answer, [(read, wrote)] * 2, 2 * (read + wrote) + 1).equals(None)
    _tokens(answer, [(None, wrote), (read, None), (None, None)], read + wrote + 1).equals(None)
    for limit in (1, rng.randint(2, 4)):
        turns = [[(word(rng), "{}")]] * limit
        _repeats(answer, rng, turns, limit).equals(None, "That is not more than max_repeats.")


@exercise.rule("Tokens add up")
def tokens(answer: Any, rng: Random) -> None:
    counts = [(rng.randint(100, 900), rng.randint(10, 90)) for _ in range(3)]
    total = sum(map(sum, counts))
    advice = "Do you add both counts of every reply, and stop on reaching the limit?"
    for limit in (total - 5, total):
        _tokens(answer, counts, limit).raised(BudgetExceeded, advice)
    _tokens(answer, [(total, None), (None, 5)], total + 5).raised(BudgetExceeded, advice)


@exercise.rule("Repeats are stopped", cases=[1, 2, 4])
def repeats(answer: Any, rng: Random, limit: int) -> None:
    stuck, times = (word(rng), json.dumps({"q": word(rng)})), limit + 1
    apart = [[call] for _ in range(times) for call in (stuck, (word(rng), "{}"))]
    advice = "Each repeat has a new id, and they need not be neighbours or the latest."
    for turns in ([[stuck]] * times, [[stuck] * times], apart):
        _repeats(answer, rng, turns, limit).raised(BudgetExceeded, advice)


@exercise.rule("Calls are compared by meaning")
def meaning(answer: Any, rng: Random) -> None:
    name, text = word(rng), word(rng)
    for alike in (
        (f'{{"q": "{text}"}}', f'{{ "q":"{text}" }}'),
        ('{"a": 1, "b": [2]}', '{"b": [2], "a": 1}'),
        ('{"a": {"x": 1, "y": 2}}', '{"a": {"y": 2, "x": 1}}'),
        ("", "{}"),
        ("null", " null"),
        ("[1,2]", "[1, 2]"),
    ):
        outcome = _repeats(answer, rng, [[(name, one)] for one in alike], 1)
        outcome.raised(BudgetExceeded, "These two mean the same.")
    for unlike in (
        ('{"q": "1042"}', '{"q": "1024"}'),
        ('{"q": "a b"}', '{"q": "ab"}'),
        ('{"q": [1, 2]}', '{"q": [2, 1]}'),
    ):
        outcome = _repeats(answer, rng, [[(name, one)] for one in unlike], 1)
        outcome.equals(None, "These two have different arguments.")
    outcome = _repeats(answer, rng, [[(name, "{}")], [(word(rng), "{}")]], 1)
    outcome.equals(None, "These two are for different tools.")


@exercise.rule("Broken arguments are compared as text")
def broken(answer: Any, rng: Random) -> None:
    name, text = word(rng), f'{{"{word(rng)}":'
    outcome = _repeats(answer, rng, [[(name, text)]] * 2, 1)
    outcome.raised(BudgetExceeded, "Text that does not parse still counts.")
    turns = [[(name, one)] for one in (text, "{", "{ ", "{}")] + [[(word(rng), text)]]
    _repeats(answer, rng, turns, 1).equals(None, "No two of these have the same name and text.")
