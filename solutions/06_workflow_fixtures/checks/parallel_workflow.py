from random import Random
from typing import Any

from dispatchlab.checking import Exercise, word

from ._bench import Bench, Turn, look_up, order_number, search

exercise = Exercise(
    hints=[
        "It is still one fixture with one workflow. toolCalls is a list, so put both calls in it.",
        "{{tool.result}} is only the last result. Name the tool in each placeholder, and let "
        "json.dumps write the arguments.",
    ],
    why="Each placeholder names its tool, so the reply shows whether each result was tied to the "
    "right call. json.dumps escapes whatever the query holds, which an f-string would not.",
)


def _run(answer: Any, rng: Random, order_id: str, query: str) -> Turn:
    return Bench(rng, answer, order_id, query).ask(f"{word(rng)}?")


@exercise.rule("Both calls come in one reply")
def one_reply(answer: Any, rng: Random) -> None:
    order_id, query = order_number(rng), word(rng)
    _run(answer, rng, order_id, query).made(
        [look_up(order_id), search(query)],
        "Are both calls in one toolCalls list, in a fixture that takes any question?",
    )


@exercise.rule("Any query arrives intact")
def any_query(answer: Any, rng: Random) -> None:
    order_id, query = order_number(rng), f' The "{word(rng)}" shoe\'s size 8\\9 '
    _run(answer, rng, order_id, query).made(
        [look_up(order_id), search(query)], "Is the query unchanged, and what escapes its quotes?"
    )


@exercise.rule("The reply quotes both results")
def both_results(answer: Any, rng: Random) -> None:
    turn = _run(answer, rng, order_number(rng), word(rng))
    for tool in ("look_up_order", "search_tickets"):
        turn.quotes(tool, "Is there a placeholder that names this tool?")
