from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, word

from ._bench import Bench, look_up, order_number

exercise = Exercise(
    hints=[
        "Start from the shape of cancel_workflow. The call and the response change a little, and "
        "the match needs two keys.",
        "Plain text in userMessage can name only one phrase. A pattern such as /red|blue/i takes "
        "either of two, in any letter case.",
        "toolName goes in the match, beside userMessage. Keep the placeholder out of f-strings, "
        "which turn {{ into {.",
    ],
    why="The reply is built from the result that the loop sent, so it cannot be right unless the "
    "loop and the tool both worked. toolName makes the fixture refuse a loop that forgot to offer "
    "its tools, which a script would never notice.",
)


def _start(answer: Any, rng: Random) -> tuple[Bench, str]:
    order_id = order_number(rng)
    return Bench(rng, answer, order_id), order_id


@exercise.rule("It looks up that order")
def looks_up(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    bench.ask(f"where is order {order_id}?").made(
        [look_up(order_id)], "Is the call under workflow.run, with order_id as a JSON string?"
    )


@exercise.rule("The reply quotes the real result")
def quotes(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    for bench.trouble in (None, agent.failure("not_found", word(rng))):
        bench.ask(f"where is order {order_id}?", afresh=True).quotes(
            "look_up_order", "Is there a placeholder, and did an f-string halve its braces?"
        )


@exercise.rule("It answers both ways of asking")
def both_ways(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    thing = word(rng)
    for question in (f"Hello. Where IS my {thing}?", f"Please TRACK my {thing}.", "Any tracking?"):
        turn = bench.ask(question, afresh=True)
        turn.reply("Does userMessage take either phrase, anywhere, in any case?")
        turn.made([look_up(order_id)], "Either phrase should lead to that call.")
        turn.quotes("look_up_order", "Either phrase should lead to a reply that quotes it.")


@exercise.rule("It matches nothing else")
def nothing_else(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    for question in (f"Cancel order {order_id}.", "Where can I buy laces? Mine is torn."):
        bench.ask(question, afresh=True).matched_nothing("Is userMessage missing, or too wide?")
    del bench.tools["look_up_order"]
    bench.ask(
        f"where is order {order_id}?", "The request offered only search_tickets.", afresh=True
    ).matched_nothing("Which key of match looks at the tools on offer?")
