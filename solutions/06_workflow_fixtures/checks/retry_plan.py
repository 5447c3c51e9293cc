from collections.abc import Iterator
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, require, show

from ._bench import ORDER_FORMS, Bench, Turn, look_up, near_misses, order_number, search

_WAYS_TO_ASK = (
    "wHeRe iS",
    "So where is it?",
    "Hello,\nWHERE IS my parcel?\nThanks",
    "Nowhere isn't an address.",
)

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


class _Customer:
    """A customer who asks after one order, and who knows which plan is due each time."""

    def __init__(self, answer: Any, rng: Random, form: str = "{}") -> None:
        self.order_id = order_number(rng, form)
        self.bench = Bench(rng, answer, self.order_id, then=() if form == "{}" else ["1042"])
        self._times = 0

    def asks(self, question: str = "Where is my order?", *, afresh: bool = False) -> Turn:
        self._times += 1
        where = "in a new conversation" if afresh else "in the same conversation"
        context = f"That is time {self._times}" + (f", {where}." if self._times > 1 else ".")
        return self.bench.ask(question, context, afresh=afresh)

    def gets_the_plan(self, turn: Turn, advice: str) -> None:
        """Break the rule unless the latest turn followed the plan that was due."""
        if self._times > 2:
            turn.made([], advice)
            require(
                "colleague" in turn.reply().casefold(),
                f'{turn.given}\nThe reply was {show(turn.reply())}, without the word "colleague".',
            )
            return
        call = look_up(self.order_id) if self._times == 1 else search(self.order_id)
        turn.made([call], advice)
        turn.quotes(call[0], "Does this plan's response have a placeholder?")


def _variations(answer: Any, rng: Random, tool: str) -> Iterator[tuple[_Customer, str]]:
    """Give new customers, each with another order's id, result of `tool` and way of asking."""
    yield _Customer(answer, rng), "Where is my order?"
    results = (TimeoutError(), agent.failure("not_found", "Nothing was found."), {"ok": True}, "")
    for form, result, question in zip(ORDER_FORMS, results, _WAYS_TO_ASK, strict=True):
        customer = _Customer(answer, rng, form)
        customer.bench.results[tool] = result
        yield customer, question


@exercise.rule("The first time, it looks up the order")
def first(answer: Any, rng: Random) -> None:
    advice = 'Does the count start at 0, for any "where is", and is the hand-over tried last?'
    for customer, question in _variations(answer, rng, "look_up_order"):
        customer.gets_the_plan(customer.asks(question), advice)


@exercise.rule("The second time, it searches the tickets", cases=[False, True])
def second(answer: Any, rng: Random, afresh: bool) -> None:
    advice = 'Which key counts each "where is", across conversations too?'
    for customer, question in _variations(answer, rng, "search_tickets"):
        customer.asks()
        customer.gets_the_plan(customer.asks(question, afresh=afresh), advice)


@exercise.rule("From then on, it hands over", cases=[False, True])
def later(answer: Any, rng: Random, afresh: bool) -> None:
    customer = _Customer(answer, rng)
    for _ in range(2):
        customer.asks(afresh=afresh)
    advice = 'Is there a plain response that takes every "where is" after the second?'
    for question in (*["Where is my order?"] * customer.bench.many_times, *_WAYS_TO_ASK):
        customer.gets_the_plan(customer.asks(question, afresh=afresh), advice)


@exercise.rule("Other questions do not count", cases=[False, True])
def other_questions(answer: Any, rng: Random, afresh: bool) -> None:
    customer = _Customer(answer, rng)
    others = [*near_misses(customer.order_id), "Track my order."] if afresh else ["Hello."]
    advice = 'Does each of your fixtures match on all of "where is", in the last user message?'
    for time in range(4):
        for question in others if time < 3 else others[:1]:
            context = f'The number of times that they had asked "where is" was {time}.'
            customer.bench.ask(question, context, afresh=afresh).matched_nothing(advice)
        advice_after = f"Other questions came before that one. {advice}"
        customer.gets_the_plan(customer.asks(afresh=afresh), advice_after)
