from random import Random
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt
from dispatchlab.evals import stats

from ._numbers import must_be_close, share_of_picks, trials

exercise = Exercise(
    hints=[
        "A pick either holds a pass, or is made of failures only. The second kind is easier to "
        "count.",
        "There are n - c failures. How many ways are there to pick k of those, and how many to "
        "pick k of all n?",
        "comb(n - c, k) / comb(n, k) is the share of picks with no pass. Before you divide, deal "
        "with k > n, where there are no picks at all.",
    ],
    why="Counting the picks with no pass takes one term, where counting those with one, two or "
    "more takes a sum. comb gives 0 when there are fewer than k failures, so that needs no "
    "special case.",
    finished=[stats.pass_at_k, stats.pass_hat_k],
)


def _try(pass_at_k: Any, n: int, c: int, k: int) -> Outcome:
    return attempt(f"{c} of {n} trials passed, and k was {k}.", pass_at_k, n, c, k)


@exercise.rule("The share of picks that hold a pass")
def share(pass_at_k: Any, rng: Random) -> None:
    for n in (rng.randint(5, 7), rng.randint(8, 11)):
        for k in (2, 1, rng.randint(3, n - 2), n - 1):
            c = rng.randint(1, n - k)
            expected = share_of_picks(trials(rng, n, c), k, any)
            advice = "Which picks hold no pass? No pick uses the same trial twice."
            must_be_close(_try(pass_at_k, n, c, k), expected, advice)


@exercise.rule("The ends are certain")
def ends(pass_at_k: Any, rng: Random) -> None:
    for n in (rng.randint(4, 11), 1):
        for k in (rng.randint(1, n), n):
            must_be_close(_try(pass_at_k, n, 0, k), 0, "No pick can hold a pass.")
            for c in (n, n - k + 1):
                must_be_close(_try(pass_at_k, n, c, k), 1, "Too few trials failed to fill a pick.")


@exercise.rule("Too few trials are refused")
def too_few(pass_at_k: Any, rng: Random) -> None:
    n = rng.randint(2, 9)
    for inputs in ((n, 1, n + 1), (n, n, n + 3), (n, 0, n + 1), (0, 0, 1)):
        _try(pass_at_k, *inputs).raised(ValueError, "Do you compare k with n before anything else?")
