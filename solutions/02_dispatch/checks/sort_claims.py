from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, same, show

exercise = Exercise(
    hints=[
        "For each claim, ask who would be at fault if it were false: your code, or the model?",
        "Imagine a script in the model's place. If the claim still tells you something, it is a "
        "unit test. If it only repeats what you wrote in the script, it is an eval.",
    ],
    why="A claim is a unit test when it starts from a decision already made, even a bad one, and "
    "asks what our code does. It is an eval when the decision itself is in question, and that "
    "includes the words of the final reply.",
)

_UNIT_TESTS = {
    "a": "The call is given. What happens next is up to your dispatcher.",
    "d": "Your code builds the result, so your code decides what is in it.",
    "e": "The bad name is the model's doing, but the claim is about what your code does with it.",
    "h": "Matching results to calls is your code's job.",
}
_EVALS = {
    "b": "Choosing a tool is the model's decision.",
    "c": "Whether to ask or to guess is the model's decision.",
    "f": "Your code delivers the error. What is then said to the customer is up to the model.",
    "g": "The model writes the arguments. No dispatcher can know which order was meant.",
}


def _sorted_as(sort_claims: Any, kind: str, reasons: dict[str, str]) -> None:
    answer = attempt("We called sort_claims().", sort_claims).returned()
    require(isinstance(answer, dict), f"You returned {show(answer)}, which is not a dict.")
    for letter, reason in reasons.items():
        require(letter in answer, f"Claim {letter} is missing.")
        require(
            any(same(answer[letter], label) for label in ("unit test", "eval")),
            f'Claim {letter} is {show(answer[letter])}. Write "unit test" or "eval".',
        )
        require(same(answer[letter], kind), f"Look again at claim {letter}. {reason}")


@exercise.rule("What your code does is a unit test")
def unit_tests(sort_claims: Any, rng: Random) -> None:
    _sorted_as(sort_claims, "unit test", _UNIT_TESTS)


@exercise.rule("What the model decides is an eval")
def evals(sort_claims: Any, rng: Random) -> None:
    _sorted_as(sort_claims, "eval", _EVALS)
