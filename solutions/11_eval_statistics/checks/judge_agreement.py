from itertools import product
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
) -> dict[str, Any]:
    pairs = [labels for labels, count in zip(_LABELS, table, strict=True) for _ in range(count)]
    rng.shuffle(pairs)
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
    return got  # type: ignore[no-any-return]


def _tables(rng: Random) -> list[Table]:
    """Give ordinary tables, then one for each way to leave cells empty, then lopsided ones."""
    many, (a, b, c) = rng.randint(12, 30), rng.sample(range(1, 9), 3)
    tables = [(many, a, b, c), (a, many, b + 9, c)]
    tables += product((0, many), (0, a), (0, b), (0, c))
    tables += product((0, 1), (0, 1), (0, 1), (0, 1))
    tables += [(400, 1, 0, 1), (2, 1, 1, 300), (1200, 1, 0, 0)]
    return [table for table in tables if any(table)]


@exercise.rule("Agreement is the share of equal labels")
def agreement(answer: Any, rng: Random) -> None:
    advice = "Two fails agree, as two passes do."
    first = _holds(answer, rng, (3, 1, 1, 2), "agreement", 5 / 7, advice)
    for table in _tables(rng):
        _holds(answer, rng, table, "agreement", (table[0] + table[3]) / sum(table), advice)
    require(
        is_close(first.get("agreement"), 5 / 7),
        f"We kept a result whose agreement was 5 of 7. After other calls, it was {show(first)}.\n"
        "Do you return the same dict each time?",
    )


@exercise.rule("Kappa allows for chance")
def kappa(answer: Any, rng: Random) -> None:
    advice = "Does chance use each list's own pass rate, and count both ways to agree?"
    for a, b, c, d in _tables(rng):
        if room := (a + b) * (b + d) + (a + c) * (c + d):
            _holds(answer, rng, (a, b, c, d), "kappa", 2 * (a * d - b * c) / room, advice)


@exercise.rule("Missed is the share of failures that the judge passed")
def missed(answer: Any, rng: Random) -> None:
    advice = "Do you divide by the number of replies that the reference failed?"
    for table in _tables(rng):
        if failures := table[1] + table[3]:
            _holds(answer, rng, table, "missed", table[1] / failures, advice)


@exercise.rule("What cannot be measured is None")
def undefined(answer: Any, rng: Random) -> None:
    # Ten tenths added up, and 49 times 1/49, both fall just short of 1.
    for n in (rng.randint(2, 20), 1, 10, 49):
        for table in ((n, 0, 0, 0), (0, 0, 0, n)):
            _holds(answer, rng, table, "kappa", None, "Chance alone would agree on every reply.")
        for table in ((n, 0, 0, 0), (n, 0, 2, 0), (0, 0, n, 0)):
            _holds(answer, rng, table, "missed", None, "The reference has no failure to miss.")


@exercise.rule("Lists of different lengths are refused")
def lengths(answer: Any, rng: Random) -> None:
    for short in ([True, False] * rng.randint(1, 3), [True] * 3, [False] * 3, [True], [False]):
        for long in ([*short, True], [*short, False], short * 3):
            for judge, reference in ((short, long), (long, short)):
                given = f"The judge's labels were {judge}, and the reference's were {reference}."
                outcome = attempt(given, answer, list(judge), list(reference))
                outcome.raised(ValueError, "zip stops at the shorter list without a word.")
