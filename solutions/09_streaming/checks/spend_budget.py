import copy
import itertools
import json
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from dispatchlab.agent import BudgetExceeded, ToolCall
from dispatchlab.agent.budgets import Spending
from dispatchlab.checking import Exercise, Outcome, attempt, draw, require, show
from dispatchlab.transcript import Reply

from ._listing import listed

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
    finished=[Spending.before_request, Spending.after_reply],
)

_Counts = Sequence[tuple[int | None, int | None]]
# For each reply, the name and the arguments of each of its calls.
_Turns = Sequence[Sequence[tuple[str, str]]]

_PLENTY = 5000
_ALIKE = (
    ('{"size": 42}', '{\n\t"size":42 }\n'),
    ('{"size": 42, "widths": [2]}', '{"widths": [2], "size": 42}'),
    ('{"shoe": {"size": 42, "width": 2}}', '{"shoe": {"width": 2, "size": 42}}'),
    ('{"shoes": [{"size": 42, "width": 2}]}', '{"shoes": [{"width": 2, "size": 42}]}'),
    ('{"colour": "café"}', '{"colour": "caf\\u00e9"}'),
    ('{"price": 1.50}', '{"price": 1.5}'),
    ("", "{}"),
    ("{ }", ""),
    ("null", " null"),
    ("[41,42]", "[41, 42]"),
    ('[{"size": 42, "width": 2}]', '[{"width": 2, "size": 42}]'),
)
_UNLIKE = (
    ('{"order_id": "1042"}', '{"order_id": "1024"}'),
    ('{"order_id": "1042"}', '{"order_id": 1042}'),
    ('{"order_id": "1042"}', '{"ticket_id": "1042"}'),
    ('{"id": "1042"}', '{"id": "1043"}'),
    ('{"query": "red boot"}', '{"query": "redboot"}'),
    ('{"query": "red boot"}', '{"query": "red  boot"}'),
    ('{"query": "boot"}', '{"query": "boot "}'),
    ('{"query": "boot"}', '{"query": "Boot"}'),
    ('{"query": "boot"}', '{"Query": "boot"}'),
    ('{"query": "café"}', '{"query": "cafè"}'),
    ('{"size": 42}', '{"size": 42, "width": null}'),
    ('{"size": 42, "width": 2}', '{"size": 2, "width": 42}'),
    ('{"price": 0.3}', '{"price": 0.30000000000000004}'),
    ('{"parcel": 9007199254740992}', '{"parcel": 9007199254740993}'),
    ('{"sizes": [41, 42]}', '{"sizes": [42, 41]}'),
    ('{"sizes": [42]}', '{"sizes": [42, 42]}'),
    ('{"shoe": {"size": 41}}', '{"shoe": {"size": 42}}'),
    ('{"shoe": {"size": 42}}', '{"shoe": [["size", 42]]}'),
    ('{"shoe": {}}', '{"shoe": []}'),
    *itertools.combinations(("[41, 42]", "[42, 41]", "[41]", "[42]", "[42, 42]"), 2),
    *itertools.combinations(("", "null", "[]", '""', "0"), 2),
)


def _tokens(answer: Any, counts: _Counts, limit: int) -> Outcome:
    replies = [Reply("Hello.", input_tokens=read, output_tokens=wrote) for read, wrote in counts]
    given = f"max_tokens was {limit}, and the replies' (input, output) tokens were:{listed(counts)}"
    return attempt(given, answer, replies, limit, 3)


def _replies(turns: _Turns, call_id: str = "") -> list[Reply]:
    """Make replies of 10 tokens each. Each call has an id of its own, unless one is given."""
    ids = (call_id or f"call_{number}" for number in itertools.count(1))
    calls = [[ToolCall(next(ids), *call) for call in turn] for turn in turns]
    return [Reply("", each, input_tokens=9, output_tokens=1) for each in calls]


def _describe(reply: Reply) -> str:
    parts = [f"{call.id} {call.name} {show(call.arguments)}" for call in reply.calls]
    if reply.text:
        parts.insert(0, f"the text {show(reply.text)}")
    if reply.finish_reason:
        parts.append(f"finish reason {reply.finish_reason}")
    return f"{'; '.join(parts) or 'no calls'} ({reply.input_tokens} + {reply.output_tokens} tokens)"


def _spend(answer: Any, replies: list[Reply], repeats: int, tokens: int = _PLENTY) -> Outcome:
    given = f"max_tokens was {tokens}, max_repeats was {repeats}, and the replies were:"
    return attempt(given + listed(replies, _describe), answer, replies, tokens, repeats)


def _two_calls(answer: Any, name: str, texts: Sequence[str]) -> Outcome:
    return _spend(answer, _replies([[(name, text)] for text in texts]), 1)


def _look_up(rng: Random) -> tuple[str, str]:
    return "look_up_order", json.dumps({"order_id": draw.order_id(rng)})


def _long_and_nearly_alike(rng: Random) -> tuple[str, str]:
    text = draw.awkward_text(rng)
    return f"{text}41{text}", f"{text}42{text}"


@exercise.rule("Within budget, nothing happens")
def within(answer: Any, rng: Random) -> None:
    read, wrote = rng.randint(100, 900), rng.randint(10, 90)
    _tokens(answer, [], 1).equals(None)
    _tokens(answer, [(read, wrote)] * 2, 2 * (read + wrote) + 1).equals(None)
    _tokens(answer, [(None, wrote), (read, None), (None, None)], read + wrote + 1).equals(None)
    _tokens(answer, [(None, None), (0, 0)] * 15, 1).equals(None)
    _tokens(answer, [(2_000_000, wrote)], 2_000_001 + wrote).equals(None)
    advice = "No call appears more than max_repeats times."
    for limit in (1, rng.randint(2, 4), 12):
        _spend(answer, _replies([[_look_up(rng)]] * limit), limit).equals(None, advice)
        _spend(answer, _replies([[_look_up(rng), _look_up(rng)]] * limit), limit).equals(
            None, advice
        )
    different = [[_look_up(rng)] for _ in range(30)]
    _spend(answer, _replies(different, "call_1"), 1).equals(None, advice)

    replies = _replies([[_look_up(rng), _look_up(rng)], [], [_look_up(rng)]])
    before = copy.deepcopy(replies)
    for _ in range(2):
        outcome = _spend(answer, replies, 1, tokens=31)
        outcome.equals(None, "Does each reply count once, and is nothing kept between calls?")
        require(
            replies == before, f"{outcome.given}\nYou changed the replies, which the loop keeps."
        )


@exercise.rule("Tokens add up")
def tokens(answer: Any, rng: Random) -> None:
    counts = [(rng.randint(100, 900), rng.randint(10, 90)) for _ in range(3)]
    total = sum(map(sum, counts))
    advice = "Do you add both counts of every reply, and stop on reaching the limit?"
    for limit in (total - 5, total, 1):
        _tokens(answer, counts, limit).raised(BudgetExceeded, advice)
    stories: list[tuple[_Counts, int]] = [
        ([(total, None), (None, None), (None, 5)], total + 5),
        ([(total, 0), (0, 0), (0, 5), (None, None)], total + 5),
        ([(None, 1)], 1),
        ([(total, total)] * 60, 120 * total),
    ]
    for spent, limit in stories:
        _tokens(answer, spent, limit).raised(BudgetExceeded, advice)
    first, second, third = _replies([[_look_up(rng)], [], [_look_up(rng), _look_up(rng)]])
    replies = [first, replace(second, finish_reason="length"), third]
    for _ in range(2):
        _spend(answer, replies, 3, tokens=30).raised(BudgetExceeded, advice)
    advice = "It had been given this list before. Is anything kept from one call to the next?"
    _spend(answer, replies, 3, tokens=31).equals(None, advice)
    _spend(answer, replies, 3, tokens=30).raised(BudgetExceeded, advice)
    replies.append(second)
    _spend(answer, replies, 3, tokens=31).raised(BudgetExceeded, advice)


@exercise.rule("Repeats are stopped", cases=[1, 2, 4, 12])
def repeats(answer: Any, rng: Random, limit: int) -> None:
    stuck, times = _look_up(rng), limit + 1
    in_a_row = [[stuck]] * times
    others = [[_look_up(rng)] for _ in range(60)]
    advice = "Repeats count whatever their ids, and they need not be neighbours or the latest."
    for turns in (
        in_a_row,
        [[stuck] * times],
        [[stuck] * (times + 2)],
        [[_look_up(rng), stuck, _look_up(rng)] for _ in range(times)],
        [[stuck], []] * times,
        [[_look_up(rng)], [stuck], *others, *in_a_row[1:], [_look_up(rng)]],
        [[*(call for [call] in others[:12]), stuck], *in_a_row[1:]],
    ):
        _spend(answer, _replies(turns), limit).raised(BudgetExceeded, advice)
    _spend(answer, _replies(in_a_row, "call_1"), limit).raised(BudgetExceeded, advice)
    first, *rest = _replies(in_a_row)
    for unusual in (
        replace(first, text="Let me check."),
        replace(first, input_tokens=None, output_tokens=None),
        replace(first, finish_reason="length"),
        replace(first, finish_reason="stop", calls=tuple(first.calls)),
    ):
        _spend(answer, [unusual, *rest], limit).raised(BudgetExceeded, "Every reply's calls count.")


@exercise.rule("Calls are compared by meaning")
def meaning(answer: Any, rng: Random) -> None:
    name = draw.tool_name(rng)
    long, other = ({"note": text} for text in _long_and_nearly_alike(rng))
    for alike in (*_ALIKE, (json.dumps(long), json.dumps(long, indent=2))):
        _two_calls(answer, name, alike).raised(BudgetExceeded, "These two mean the same.")
    for unlike in (*_UNLIKE, (json.dumps(long), json.dumps(other))):
        _two_calls(answer, name, unlike).equals(None, "These two have different arguments.")
    for other_name in (draw.tool_name(rng), name.title(), f"{name}s", f"{name} "):
        replies = _replies([[(name, "{}")], [(other_name, "{}")]])
        _spend(answer, replies, 1).equals(None, f"{name!r} and {other_name!r} are not one name.")


@exercise.rule("Broken arguments are compared as text")
def broken(answer: Any, rng: Random) -> None:
    name, text = draw.tool_name(rng), f'{{"order_id": "{draw.order_id(rng)}'
    advice = "Text that does not parse still counts, like any other call."
    for limit in (1, 3):
        _spend(answer, _replies([[(name, text)]] * (limit + 1)), limit).raised(
            BudgetExceeded, advice
        )
        _spend(answer, _replies([[(name, text)]] * limit), limit).equals(None, advice)
    turns = [[(name, "{}")], [(name, text), (name, "{ }")]]
    _spend(answer, _replies(turns), 1).raised(
        BudgetExceeded, "A broken call hides no other repeat."
    )

    advice = "These two do not have the same name and text."
    for unlike in (
        (text, "{"),
        ("{", "{ "),
        ("{", " {"),
        ("{", "{}"),
        ("{", "null"),
        (text, text.upper()),
        (text, text + '"}'),
        ("{'size': 42}", '{"size": 42}'),
        ("{'size': 42}", "{'size':42}"),
        ('{"size": 42}}', '{"size": 42}'),
        ("boot", '"boot"'),
        _long_and_nearly_alike(rng),
    ):
        _two_calls(answer, name, unlike).equals(None, advice)
    for other_name in (draw.tool_name(rng), name.title(), f"{name} "):
        _spend(answer, _replies([[(name, text)], [(other_name, text)]]), 1).equals(None, advice)
