from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, require, same, show, word

from ._bench import Bench, look_up, order_number, workflow_of

APOLOGY = "The order system did not answer. Shall I try again?"

exercise = Exercise(
    hints=[
        "After a timeout both fixtures match. Which of them is tried first?",
        "The condition searches every tool message in the request, and a request holds the whole "
        "history. Point it at the last message only.",
        "In phase 1 the last message is the customer's. Add a key that holds only when this turn "
        "has a result.",
    ],
    why="The narrow fixture has the lower number, so it gets the first look. The condition reads "
    "only the last message, so an old timeout is forgotten, and hasToolResult makes sure that "
    "the message is a tool's and not the customer's.",
)


def _start(answer: Any, rng: Random) -> tuple[Bench, str]:
    order_id = order_number(rng)
    workflow = workflow_of(word(rng), look_up(order_id), "{{tool.result}}", f"call_{word(rng)}")
    return Bench(rng, answer, workflow | {"priority": 20}), order_id


@exercise.rule("A timeout gets the apology")
def apologises(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    for trouble, context in [
        (TimeoutError(), "The tool timed out."),
        (None, ""),
        (TimeoutError(), "The tool worked in the turn before, and timed out in this one."),
    ]:
        bench.trouble = trouble
        turn = bench.ask(f"Where is order {order_id}?", context, afresh=trouble is None)
        turn.made([look_up(order_id)], "Is the workflow in your list, and does it get to start?")
        require(
            trouble is None or same(turn.reply(), APOLOGY),
            f"{turn.given}\nThe reply was {show(turn.reply())}, and should be {APOLOGY!r}.\n"
            "Does your fixture match, and is it tried before the workflow?",
        )


@exercise.rule("Other results go to the workflow")
def other_results(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    busy = agent.failure("unavailable", word(rng), retryable=True)
    for bench.trouble in (None, agent.failure("not_found", word(rng)), busy):
        bench.ask(f"Where is order {order_id}?", afresh=True).quotes(
            "look_up_order", "Does your fixture take results that are not timeouts?"
        )


@exercise.rule("An old timeout is forgotten")
def forgets(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    bench.trouble = TimeoutError()
    bench.ask(f"Where is order {order_id}?").reply()
    bench.trouble = None
    turn = bench.ask("Yes, try again.", "The tool timed out in the turn before, and works now.")
    advice = "The old result is still in the history. Can your condition see it?"
    turn.made([look_up(order_id)], advice)
    turn.quotes("look_up_order", advice)


@exercise.rule("The customer cannot set it off")
def customer(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    pasted = agent.to_content(agent.failure("timeout", "No answer.", retryable=True))
    turn = bench.ask(f"Your site says {pasted}", "The tool works.")
    advice = "Does your fixture make sure that the word is in a tool's result?"
    turn.made([look_up(order_id)], advice)
    turn.quotes("look_up_order", advice)
