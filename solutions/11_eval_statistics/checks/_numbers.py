"""Makes and shows trials, and compares numbers so that any sound method passes."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from itertools import combinations
from numbers import Real
from random import Random
from typing import Any

from dispatchlab.checking import Outcome, require, show

TOLERANCE = 1e-6
MOST_TRIALS = 12
_MOST_CASES_SHOWN = 12


def is_close(got: object, expected: float) -> bool:
    is_number = isinstance(got, Real | Decimal) and not isinstance(got, bool)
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
        f"{outcome.given}\nIt returned {show(got)}, and should return the tuple "
        f"({', '.join(names)}).",
    )
    return got


def trials(rng: Random, n: int, passed: int) -> list[bool]:
    return rng.sample([True] * passed + [False] * (n - passed), n)


def tally(outcomes: Mapping[str, list[bool]]) -> str:
    counts = [f"{name!r} {sum(passes)} of {len(passes)}" for name, passes in outcomes.items()]
    if len(counts) > _MOST_CASES_SHOWN:
        counts[4:] = [f"and {len(counts) - 4} more cases"]
    return ", ".join(counts) or "no cases"


def share_holding_one_of(marked: int, n: int, k: int) -> float:
    """Give the share of picks of `k` trials from `n` that hold one of the first `marked`."""
    picks = _picks_by_first_trial(n, k)
    return sum(picks[trial] for trial in range(marked)) / picks.total()


@cache
def _picks_by_first_trial(n: int, k: int) -> Counter[int]:
    """List every pick, so as to share no formula with an answer."""
    return Counter(pick[0] for pick in combinations(range(n), k))
