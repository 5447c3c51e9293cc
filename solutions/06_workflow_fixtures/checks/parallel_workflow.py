from random import Random
from typing import Any

from dispatchlab.checking import Exercise, draw, word

from ._bench import ORDER_FORMS, Bench, Turn, look_up, order_number, search, unusual_results

exercise = Exercise(
    hints=[
        "It is still one fixture with one workflow. toolCalls is a list, so put both calls in it.",
        "{{tool.result}} is only the last result. Name the tool in each placeholder, and let "
        "json.dumps write the arguments.",
    ],
    why="Each placeholder names its tool, so the reply shows whether each result was tied to the "
    "right call. json.dumps escapes whatever the query holds, which an f-string would not.",
)


@exercise.rule("Both calls come in one reply")
def one_reply(answer: Any, rng: Random) -> None:
    advice = "Are both calls in one toolCalls list, in a fixture that takes any question?"
    query = word(rng)
    for form in ORDER_FORMS:
        order_id = order_number(rng, form)
        bench = Bench(rng, answer, order_id, query, then=() if form == "{}" else ["1042", "late"])
        bench.ask("Any news?").made([look_up(order_id), search(query)], advice)
    bench.open_with("You work for Northstar Shoes.")
    for number, question in enumerate(("Hello", "", "?", "Hello", draw.awkward_text(rng)), start=1):
        turn = bench.ask(question, f"That is turn {number} of a new conversation.")
        turn.made([look_up(order_id), search(query)], advice)
        _quotes_both(turn)


@exercise.rule("Any query arrives intact")
def any_query(answer: Any, rng: Random) -> None:
    order_id = order_number(rng)
    queries = (
        f' The "{word(rng)}" shoe\'s size 8\\9 ', "late\nor\tlost", "", " ", "0042", "null",
        '{"query": "late"}', "{{size}} {{tool.result}}", draw.awkward_text(rng), order_id,
    )  # fmt: skip
    for query in queries:
        turn = Bench(rng, answer, order_id, query).ask("Any news?")
        turn.made(
            [look_up(order_id), search(query)],
            "Is the query unchanged, and what escapes its special characters?",
        )
        _quotes_both(turn)


@exercise.rule("The reply quotes both results")
def both_results(answer: Any, rng: Random) -> None:
    bench = Bench(rng, answer, order_number(rng), word(rng))
    _quotes_both(bench.ask("Any news?"))
    for tool in bench.tools:
        for result in (TimeoutError(), *unusual_results(rng)):
            bench.results = {tool: result}
            _quotes_both(bench.ask("Any news?", afresh=True))


def _quotes_both(turn: Turn) -> None:
    for tool in ("look_up_order", "search_tickets"):
        turn.quotes(tool, "Is there a placeholder that names this tool?")
