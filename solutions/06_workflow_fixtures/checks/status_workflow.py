from random import Random
from typing import Any

from dispatchlab.checking import Exercise, draw, word

from ._bench import ORDER_FORMS, Bench, Turn, look_up, near_misses, order_number, unusual_results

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


def _answered(turn: Turn, order_id: str, advice: str) -> None:
    turn.reply(advice)
    turn.made([look_up(order_id)], "Either phrase should lead to that call.")
    turn.quotes("look_up_order", "Either phrase should lead to a reply that quotes it.")


@exercise.rule("It looks up that order", cases=ORDER_FORMS)
def looks_up(answer: Any, rng: Random, form: str) -> None:
    order_id = order_number(rng, form)
    bench = Bench(rng, answer, order_id, then=() if form == "{}" else ["1042"])
    for question in ("where is my order?", "track my order"):
        bench.ask(question, afresh=True).made(
            [look_up(order_id)], "Is the call under workflow.run, with order_id as it was given?"
        )


@exercise.rule("The reply quotes the real result")
def quotes(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    bench.ask(f"where is order {order_id}?").quotes(
        "look_up_order", "Is there a placeholder, and did an f-string halve its braces?"
    )
    for result in (TimeoutError(), *unusual_results(rng)):
        bench.results["look_up_order"] = result
        turn = bench.ask(f"where is order {order_id}?", afresh=True)
        turn.quotes("look_up_order", "Does every kind of result reach the placeholder?")


@exercise.rule("It answers both ways of asking")
def both_ways(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    thing = word(rng)
    questions = (
        f"Hello. Where IS my {thing}?", f"Please TRACK my {thing}.", "Any tracking?", "wHeRe iS",
        "tRaCk", "Nowhere isn't an address.", "Do not cancel, or backtrack!",
        "Hello,\nwhere is it? Can I track it?\nThanks", f"{draw.awkward_text(rng)}Track it.\n",
    )  # fmt: skip
    for question in questions:
        turn = bench.ask(question, afresh=True)
        _answered(turn, order_id, "Does userMessage take either phrase, anywhere, in any case?")
    bench.open_with("You work for Northstar Shoes.")
    bench.ask("Hello.")
    for number, question in enumerate(("Where is it?", "Track it.", "Where is it?"), start=2):
        turn = bench.ask(question, f"That is turn {number}, after a system message.")
        _answered(turn, order_id, "Does your match hold in any turn?")
    for names in (["look_up_order"], ["search_tickets", "look_up_order"]):
        other, order_id = _start(answer, rng)
        other.tools = {name: other.tools[name] for name in names}
        turn = other.ask("Where is it?", f"The request offered {names}.")
        _answered(turn, order_id, "Does your match ask only that look_up_order is on offer?")


@exercise.rule("It matches nothing else")
def nothing_else(answer: Any, rng: Random) -> None:
    bench, order_id = _start(answer, rng)
    like_track = ("Trace my trainers.", "Is the truck late, or is it a trick?", "A shoe rack?")
    for question in (*near_misses(order_id), *like_track):
        bench.ask(question, afresh=True).matched_nothing("Is userMessage missing, or too wide?")
    bench.open_with("Say where is best to track a parcel.")
    bench.ask("Where is it? Track it.")
    bench.ask("Thanks.", "Earlier messages had both phrases.").matched_nothing(
        "Does your match read only the last user message?"
    )
    look_up_order = bench.tools["look_up_order"]
    for names in (["search_tickets"], [], ["look_up_orders", "Look_Up_Order", "look_up"]):
        bench.tools = dict.fromkeys(names, look_up_order)
        for question in ("Where is it? Use look_up_order.", "Track it."):
            bench.ask(question, f"The request offered {names}.", afresh=True).matched_nothing(
                "Which key of match looks for exactly that tool among those on offer?"
            )
