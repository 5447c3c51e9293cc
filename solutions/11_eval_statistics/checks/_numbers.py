"""Makes and shows trials, and compares numbers so that any sound method passes."""

from collections.abc import Callable, Iterable, Mapping
from itertools import combinations
from numbers import Real
from random import Random
from statistics import fmean
from typing import Any

from dispatchlab.checking import Outcome, require, show

TOLERANCE = 1e-6


def is_close(got: object, expected: float) -> bool:
    is_number = isinstance(got, Real) and not isinstance(got, bool)
    return is_number and abs(float(got) - expected) <= TOLERANCE  # type: ignore[arg-type]


def must_be_close(outcome: Outcome, expected: float, advice: str) -> None:
    got = outcome.returned()
    require(
        is_close(got, expected),
        f"{outcome.given}\nIt returned {show(got)}, and should return {expected:.7g}.\n{advice}",
    )


def members(outcome: Outcome, *names: str) -> Any:
    got = outcome.returned()
    require(
        isinstance(got, tuple | list) and len(got) == len(names),
        f"{outcome.given}\nIt returned {show(got)}, and should return ({', '.join(names)}).",
    )
    return got


def trials(rng: Random, n: int, passed: int) -> list[bool]:
    return rng.sample([True] * passed + [False] * (n - passed), n)


def tally(outcomes: Mapping[str, list[bool]]) -> str:
    return ", ".join(f"{name} {sum(passes)} of {len(passes)}" for name, passes in outcomes.items())


def share_of_picks(passes: list[bool], k: int, counts: Callable[[Iterable[bool]], bool]) -> float:
    """Tries every pick of `k` trials, so that it shares no formula with an answer."""
    return fmean(map(counts, combinations(passes, k)))
