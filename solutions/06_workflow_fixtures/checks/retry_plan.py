from random import Random
from typing import Any

from dispatchlab.checking import Exercise, require, show, word

from ._bench import Bench, Turn, look_up, order_number, search

exercise = Exercise(
    hints=[
        "You need three fixtures, each with a name of its own: two workflows and a plain response.",
        "turnIndex starts again with each conversation, and sequenceIndex does not. It counts "
        "from 0.",
        "Give all three the same userMessage. Leave sequenceIndex off the last, so that it takes "
        "every time that the first two do not.",
    ],
    why="sequenceIndex lives in the simulator, so it carries on counting in a new conversation. "
    "The last fixture has no index and comes last, like an else. All three share one userMessage, "
    "so another question neither matches nor moves the count.",
)


def _ask(answer: Any, rng: Random, times: int, *, afresh: bool = False) -> tuple[list[Turn], str]:
    order_id = order_number(rng)
    bench = Bench(rng, answer, order_id)
    where = "each in a new conversation" if afresh else "all in one conversation"
    turns = [
        bench.ask(f"Where is order {order_id}?", f"That is time {n + 1}, {where}.", afresh=afresh)
        for n in range(times)
    ]
    return turns, order_id


@exercise.rule("The first time, it looks up the order")
def first(answer: Any, rng: Random) -> None:
    (turn,), order_id = _ask(answer, rng, 1)
    turn.made([look_up(order_id)], "Does the count start at 0, and is the hand-over tried last?")
    turn.quotes("look_up_order", "Does this plan's response have a placeholder?")


@exercise.rule("The second time, it searches the tickets", cases=[False, True])
def second(answer: Any, rng: Random, afresh: bool) -> None:
    (_, turn), order_id = _ask(answer, rng, 2, afresh=afresh)
    turn.made([search(order_id)], "Which key counts the times, across conversations too?")
    turn.quotes("search_tickets", "Does this plan's response have a placeholder?")


@exercise.rule("From then on, it hands over", cases=[False, True])
def later(answer: Any, rng: Random, afresh: bool) -> None:
    turns, _ = _ask(answer, rng, 5, afresh=afresh)
    for turn in turns[2:]:
        turn.made([], "Is there a plain response that takes every time after the second?")
        require(
            "colleague" in turn.reply().casefold(),
            f'{turn.given}\nThe reply was {show(turn.reply())}, without the word "colleague".',
        )


@exercise.rule("Other questions do not count")
def other_questions(answer: Any, rng: Random) -> None:
    order_id = order_number(rng)
    bench = Bench(rng, answer, order_id)
    advice = 'Does each of your fixtures match on all of "where is"?'
    for nth, call in (("first", look_up(order_id)), ("second", search(order_id))):
        bench.ask(f"Where can I buy {word(rng)}?", afresh=True).matched_nothing(advice)
        context = f"That is the {nth} time, with another question before it."
        bench.ask("So WHERE is my parcel?", context, afresh=True).made([call], advice)
