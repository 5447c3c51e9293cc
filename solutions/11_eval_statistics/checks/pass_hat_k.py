from random import Random
from statistics import fmean
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt, word
from dispatchlab.evals import stats

from ._numbers import must_be_close, share_of_picks, tally, trials

exercise = Exercise(
    hints=[
        "Work out one number for each case, and then take the mean of those numbers.",
        "For one case, n is len(passes) and c is sum(passes). A pick in which every trial passed "
        "is a pick from those c.",
        "One case gives comb(c, k) / comb(n, k). Find n afresh for each case, and raise "
        "ValueError if it is less than k.",
    ],
    why="Each case gets its own n and c, and the mean comes last. Pooling the trials first would "
    "treat a bot that always fails half of the cases like one that fails any case half of the "
    "time, and telling those apart is what pass^k is for.",
    finished=[stats.pass_hat_k, stats.pass_at_k],
)

# Published by Sierra with τ-bench, for gpt-4o on the airline tasks.
_TASKS_BY_PASSES = (14, 12, 10, 4, 10)
_PUBLISHED = {1: 0.420, 2: 0.273, 3: 0.220, 4: 0.200}


def _try(pass_hat_k: Any, outcomes: dict[str, list[bool]], k: int, given: str = "") -> Outcome:
    given = given or f"The trials that passed were: {tally(outcomes)}."
    copy = {name: list(passes) for name, passes in outcomes.items()}
    return attempt(f"{given} k was {k}.", pass_hat_k, copy, k)


def _expected(outcomes: dict[str, list[bool]], k: int) -> float:
    return fmean(share_of_picks(passes, k, all) for passes in outcomes.values())


@exercise.rule("A case scores the share of picks that all passed")
def one_case(pass_hat_k: Any, rng: Random) -> None:
    n = rng.randint(6, 10)
    for c, k in ((rng.randint(3, n - 1), 2), (n - 1, 3), (2, 1), (2, 3), (0, 1), (n, n)):
        outcomes = {word(rng): trials(rng, n, c)}
        advice = "Count every pick of k trials. No pick uses the same trial twice."
        must_be_close(_try(pass_hat_k, outcomes, k), _expected(outcomes, k), advice)


@exercise.rule("Every case counts the same")
def mean_of_cases(pass_hat_k: Any, rng: Random) -> None:
    for k in (2, 1, 3):
        n = rng.randint(6, 9)
        counts = rng.sample([(n, n - 1), (3, 0), (4, rng.randint(1, 3)), (5, 5)], 4)
        outcomes = {word(rng): trials(rng, *count) for count in counts}
        advice = "Do you score each case by its own trials, and take the mean last?"
        must_be_close(_try(pass_hat_k, outcomes, k), _expected(outcomes, k), advice)


@exercise.rule("Too few trials are refused")
def too_few(pass_hat_k: Any, rng: Random) -> None:
    k = rng.randint(2, 4)
    for position, short in enumerate(([True] * (k - 1), [False] * (k - 1), [])):
        lists = [trials(rng, 5, 4), trials(rng, 5, 3)]
        lists.insert(2 - position, short)
        outcomes = {word(rng): passes for passes in lists}
        _try(pass_hat_k, outcomes, k).raised(ValueError, "Do you compare k with every case's n?")


@exercise.rule("The published row comes out", cases=list(_PUBLISHED))
def published_row(pass_hat_k: Any, rng: Random, k: int) -> None:
    passed = [c for c, tasks in enumerate(_TASKS_BY_PASSES) for _ in range(tasks)]
    outcomes = {f"task {n}": trials(rng, 4, c) for n, c in enumerate(passed)}
    outcome = _try(pass_hat_k, outcomes, k, "We gave it τ-bench's 50 airline tasks.")
    advice = f"Sierra's figure, to three places, is {_PUBLISHED[k]:.3f}. Leave yours unrounded."
    must_be_close(outcome, _expected(outcomes, k), advice)
