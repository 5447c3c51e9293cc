from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, show
from dispatchlab.evals import stats

from ._numbers import is_close

exercise = Exercise(
    hints=[
        "Compare the lengths first, since zip stops at the shorter list without a word. Then work "
        "out the three numbers one at a time.",
        "Chance needs each list's own pass rate: both pass by luck, or both fail by luck. For "
        "missed, keep only the judge's labels for the replies that the reference failed.",
        "With pass rates j and r, chance is j * r + (1 - j) * (1 - r). There are two divisions, "
        "and each needs its own guard: one number can be None while the other is not.",
    ],
    why="Missed is divided by the reference's failures, not by all replies, so it does not shrink "
    "when failures are rare. None says that nothing was measured. A 0 in its place would claim "
    "that the judge misses nothing.",
    finished=[stats.cohen_kappa],
)

# Replies that both passed, only the judge passed, only the reference passed, and both failed.
Table = tuple[int, int, int, int]
_LABELS = [(True, True), (True, False), (False, True), (False, False)]


def _holds(
    answer: Any, rng: Random, table: Table, key: str, expected: float | None, advice: str
) -> None:
    pairs = rng.sample(_LABELS, sum(table), counts=table)
    given = (
        f"Both passed {table[0]} of the replies, only the judge passed {table[1]}, only the "
        f"reference passed {table[2]}, and both failed {table[3]}."
    )
    got = attempt(given, answer, [j for j, _ in pairs], [r for _, r in pairs]).returned()
    require(
        isinstance(got, dict) and key in got,
        f"{given}\nIt returned {show(got)}, which is not a dict with the key {key!r}.",
    )
    wanted = "None" if expected is None else f"{expected:.7g}"
    require(
        got[key] is None if expected is None else is_close(got[key], expected),
        f"{given}\nIts {key!r} was {show(got[key])}, and should be {wanted}.\n{advice}",
    )


def _tables(rng: Random) -> list[Table]:
    many, (a, b, c) = rng.randint(12, 30), rng.sample(range(1, 9), 3)
    return [(many, a, b, c), (a, many, b + 9, c), (many, a, 0, 0), (many, 0, 0, c), (0, 0, b, c)]


@exercise.rule("Agreement is the share of equal labels")
def agreement(answer: Any, rng: Random) -> None:
    for table in [*_tables(rng), (3, 0, 0, 0), (0, 0, 0, 3)]:
        expected = (table[0] + table[3]) / sum(table)
        _holds(answer, rng, table, "agreement", expected, "Two fails agree, as two passes do.")


@exercise.rule("Kappa allows for chance")
def kappa(answer: Any, rng: Random) -> None:
    advice = "Does chance use each list's own pass rate, and count both ways to agree?"
    for table in [*_tables(rng), (4, 0, 2, 0), (0, 3, 0, 0), (400, 1, 0, 1)]:
        a, b, c, d = table
        expected = 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))
        _holds(answer, rng, table, "kappa", expected, advice)


@exercise.rule("Missed is the share of failures that the judge passed")
def missed(answer: Any, rng: Random) -> None:
    for table in [*_tables(rng), (0, 0, 0, 3)]:
        expected = table[1] / (table[1] + table[3])
        advice = "Do you divide by the number of replies that the reference failed?"
        _holds(answer, rng, table, "missed", expected, advice)


@exercise.rule("What cannot be measured is None")
def undefined(answer: Any, rng: Random) -> None:
    n = rng.randint(2, 20)
    for table in ((n, 0, 0, 0), (0, 0, 0, n)):
        _holds(answer, rng, table, "kappa", None, "Chance alone would agree on every reply.")
    for table in ((n, 0, 0, 0), (n, 0, 2, 0)):
        _holds(answer, rng, table, "missed", None, "The reference has no failure to miss.")


@exercise.rule("Lists of different lengths are refused")
def lengths(answer: Any, rng: Random) -> None:
    short = [True, False] * rng.randint(1, 5)
    for judge, reference in ((short, [*short, True]), ([*short, False], short)):
        given = f"The judge gave {len(judge)} labels, and the reference {len(reference)}."
        outcome = attempt(given, answer, list(judge), list(reference))
        outcome.raised(ValueError, "zip stops at the shorter list without a word.")
