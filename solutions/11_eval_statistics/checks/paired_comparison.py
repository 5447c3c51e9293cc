from collections.abc import Sequence
from copy import deepcopy
from numbers import Integral
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, show, word
from dispatchlab.evals import release, stats

from ._numbers import is_close, members, tally, trials

exercise = Exercise(
    hints=[
        "Take the rules one at a time, and find the line that breaks each. The line that works "
        "out `tail` is right.",
        "Loop over the names in one dict, and look each up in the other. Skip a case unless both "
        "lists are there and hold something. Then compare means, with a branch for each direction.",
        "`tail` counts the lopsided splits in one direction only, so double it. An even split is "
        "then counted twice, which is why the result needs min(1.0, ...).",
    ],
    why="Names pair the cases, so neither order nor a new case can shift the pairs. Rates keep a "
    "lost trial from looking like a failure. With no changed cases the tail is 1 of 1, and the "
    "cap turns twice that into 1 with no special case.",
    finished=[stats.sign_test, release.compare_rates, release.compare],
)

Outcomes = dict[str, list[bool]]
# The passes and trials of one case, before and then after.
Pair = tuple[tuple[int, int], tuple[int, int]]
UP: Pair = ((1, 4), (3, 4))
DOWN: Pair = ((4, 4), (2, 4))

# Worked out on import, since sign_test is out of bounds while a check runs.
_P_VALUES = {
    (up, down): stats.sign_test([0] * up + [1] * down, [1] * up + [0] * down)
    for up in range(10)
    for down in range(10)
}


def _runs(rng: Random, pairs: Sequence[Pair]) -> tuple[Outcomes, Outcomes]:
    before, after = {}, {}
    for (old, old_n), (new, new_n) in rng.sample(pairs, len(pairs)):
        name = word(rng)
        before[name], after[name] = trials(rng, old_n, old), trials(rng, new_n, new)
    return before, after


def _holds(
    answer: Any, runs: tuple[Outcomes, Outcomes], up: int, down: int, advice: str, p: bool = False
) -> None:
    given = f"Before: {tally(runs[0]) or 'no cases'}.\nAfter: {tally(runs[1]) or 'no cases'}."
    got = members(attempt(given, answer, *deepcopy(runs)), "better", "worse", "p_value")
    require(
        all(
            isinstance(count, Integral) and is_close(count, wanted)
            for count, wanted in zip(got, (up, down), strict=False)
        ),
        f"{given}\nIt counted {show(got[0])} better and {show(got[1])} worse, and should count "
        f"{up} and {down}.\n{advice}",
    )
    require(
        not p or is_close(got[2], _P_VALUES[up, down]),
        f"{given}\nWith {up} better and {down} worse, its p-value was {show(got[2])}, and should "
        f"be {_P_VALUES[up, down]:.7g}.\n{advice}",
    )


@exercise.rule("Cases are paired by name", part="pairs")
def by_name(answer: Any, rng: Random) -> None:
    up = rng.randint(3, 5)
    before, after = _runs(rng, [((c, 5), (c + 1, 5)) for c in range(up)])
    rising = dict(sorted(before.items(), key=lambda item: sum(item[1])))
    falling = {name: after[name] for name in reversed(rising)}
    _holds(answer, (rising, falling), up, 0, "The two dicts are in different orders.")


@exercise.rule("A case needs trials on both sides", part="pairs")
def both_sides(answer: Any, rng: Random) -> None:
    up, advice = rng.randint(1, 3), "Do you skip a case that one side lacks, or has no trials of?"
    before, after = _runs(rng, [UP] * up + [DOWN])
    runs = {"0-" + word(rng): [True]} | before, after | {word(rng): [True]}
    _holds(answer, runs, up, 1, advice)
    lost: list[Pair] = [((0, 0), (2, 2)), ((2, 2), (0, 0)), ((0, 0), (0, 0))]
    _holds(answer, _runs(rng, [UP] * up + lost), up, 0, advice)


@exercise.rule("Rates are compared", part="pairs")
def rates(answer: Any, rng: Random) -> None:
    n = rng.randint(5, 9)
    pairs: list[Pair] = [((n - 1, n), (2, 2)), ((2, n), (2, 3)), ((1, 2), (2, n)), ((1, n), (2, n))]
    _holds(answer, _runs(rng, pairs), 3, 1, "Do you divide each side by its own number of trials?")
    pairs = [((11, 12), (12, 13)), ((12, 13), (11, 12)), ((0, 1), (1, n)), ((1, n), (0, 1))]
    _holds(answer, _runs(rng, pairs), 2, 2, "Any change of rate counts, on however few trials.")


@exercise.rule("A tie counts for neither", part="pairs")
def ties(answer: Any, rng: Random) -> None:
    up = rng.randint(1, 3)
    tied: list[Pair] = [((3, 3), (3, 3)), ((0, 2), (0, 2)), ((1, 3), (2, 6))]
    _holds(answer, _runs(rng, [UP] * up + tied), up, 0, "Where does a case with equal rates go?")


@exercise.rule("The p-value is two-sided", part="p_value")
def two_sided(answer: Any, rng: Random) -> None:
    few, many = rng.randint(1, 3), rng.randint(5, 9)
    advice = "A split as lopsided the other way counts too. Only changed cases are tossed."
    for up, down, tied in ((2, 0, 0), (many, few, 0), (few, many, 0), (0, many, 2)):
        pairs = [UP] * up + [DOWN] * down + [((2, 2), (2, 2))] * tied
        _holds(answer, _runs(rng, pairs), up, down, advice, p=True)


@exercise.rule("The p-value is at most 1", part="p_value")
def capped(answer: Any, rng: Random) -> None:
    for each in (rng.randint(1, 4), 0):
        advice = "Every split is at least as lopsided as an even one."
        _holds(answer, _runs(rng, [UP, DOWN] * each), each, each, advice, p=True)
    _holds(answer, _runs(rng, [((1, 1), (1, 1))]), 0, 0, "No case changed.", p=True)
