from random import Random
from statistics import NormalDist
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, show
from dispatchlab.evals import stats

from ._numbers import is_close, members

exercise = Exercise(
    hints=[
        "Deal with n == 0 first. Then work out z, the centre and the half-width, a line each.",
        "A confidence of 0.95 leaves 0.025 on each side, so z is the inv_cdf of 0.975. What is "
        "that number for any confidence?",
        "z = NormalDist().inv_cdf((1 + confidence) / 2). In the formulas, passed is a count and "
        "not a rate, and both are divided by n + z**2.",
    ],
    why="The centre adds about two passes and two failures at 95%, which pulls a small sample "
    "towards a half. The z**2 / 4 under the root keeps some width when every case passed. With "
    "many cases both fade, and the interval comes close to the textbook one.",
    finished=[stats.wilson_interval],
)


def _end(rate: float, n: int, confidence: float, outside: float) -> float:
    """Searches for the furthest true rate that fits, so that it shares no formula with answers."""
    z, inside = -NormalDist().inv_cdf((1 - confidence) / 2), rate
    for _ in range(40):
        middle = (inside + outside) / 2
        if n * (rate - middle) ** 2 <= z * z * middle * (1 - middle):
            inside = middle
        else:
            outside = middle
    return inside


def _holds(
    wilson_interval: Any, advice: str, passed: float, n: int, confidence: Any = None
) -> None:
    asked = () if confidence is None else (confidence,)
    given = f"{passed} of {n} cases passed, and the confidence was {confidence or 'left out'}."
    got = members(attempt(given, wilson_interval, passed, n, *asked), "low", "high")
    low, high = (_end(passed / n, n, confidence or 0.95, e) if n else e for e in (0.0, 1.0))
    require(
        is_close(got[0], low) and is_close(got[1], high),
        f"{given}\nIt returned {show(got)}, and should return ({low:.6f}, {high:.6f}).\n{advice}",
    )


@exercise.rule("The ends follow the formula")
def formula(wilson_interval: Any, rng: Random) -> None:
    advice = "Check the brackets. If you are very close, did you round z or the result?"
    for n in (rng.randint(4, 12), rng.randint(30, 900)):
        for passed in (rng.randint(1, n - 1), n, 0):
            _holds(wilson_interval, advice, passed, n)
    _holds(wilson_interval, advice, 1, 1)


@exercise.rule("A case may pass in part")
def fractional(wilson_interval: Any, rng: Random) -> None:
    n = rng.randint(4, 30)
    for passed in (rng.randint(1, n - 1) + 0.25, 0.5, 7 / 3):
        _holds(wilson_interval, "Do you use passed just as it is given?", passed, n)


@exercise.rule("The confidence sets z")
def confidences(wilson_interval: Any, rng: Random) -> None:
    n = rng.randint(6, 60)
    for confidence in (0.99, rng.randint(51, 89) / 100):
        advice = "Does z depend on the confidence, with half of the rest on each side?"
        _holds(wilson_interval, advice, rng.randint(1, n), n, confidence)


@exercise.rule("No cases rule nothing out")
def no_cases(wilson_interval: Any, rng: Random) -> None:
    for confidence in (None, 0.8):
        _holds(wilson_interval, "With nothing measured, any rate fits.", 0, 0, confidence)
