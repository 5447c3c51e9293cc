"""The statistics that say how much a handful of trials can tell you."""

from collections import Counter
from collections.abc import Hashable, Sequence
from math import comb, sqrt
from statistics import NormalDist

__all__ = ["cohen_kappa", "pass_at_k", "pass_hat_k", "sign_test", "wilson_interval"]


def pass_at_k(n: int, c: int, k: int) -> float:
    """Estimate the chance that at least one of `k` trials passes, given that `c` of `n` did."""
    _require_counts(n, c, k)
    return 1 - comb(n - c, k) / comb(n, k)


def pass_hat_k(n: int, c: int, k: int) -> float:
    """Estimate the chance that all of `k` trials pass, given that `c` of `n` did."""
    _require_counts(n, c, k)
    return comb(c, k) / comb(n, k)


def _require_counts(n: int, c: int, k: int) -> None:
    if not (0 <= c <= n and 1 <= k <= n):
        raise ValueError(f"Need 0 <= c <= n and 1 <= k <= n, but n={n}, c={c} and k={k}.")


def wilson_interval(passed: float, n: int, confidence: float = 0.95) -> tuple[float, float]:
    """Return the range of pass rates that fit `passed` of `n` independent trials.

    With no trials, every rate fits.
    """
    if not 0 <= passed <= n:
        raise ValueError(f"{passed} of {n} trials cannot have passed.")
    if not 0 < confidence < 1:
        raise ValueError(f"A confidence lies between 0 and 1, and {confidence} does not.")
    if n == 0:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (passed + z**2 / 2) / (n + z**2)
    half = z * sqrt(passed * (n - passed) / n + z**2 / 4) / (n + z**2)
    low = centre - half if passed else 0.0
    high = centre + half if passed < n else 1.0
    return low, high


def sign_test(before: Sequence[float], after: Sequence[float]) -> float:
    """Return the two-sided p-value for scores that are paired by case. Ties are left out."""
    better = sum(new > old for old, new in zip(before, after, strict=True))
    worse = sum(new < old for old, new in zip(before, after, strict=True))
    changed = better + worse
    tail = sum(comb(changed, count) for count in range(min(better, worse) + 1))
    return min(1.0, 2 * tail / (1 << changed))


def cohen_kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    """Measure how far two lists of labels agree beyond chance: 1 is perfect and 0 is chance."""
    agreed = sum(a == b for a, b in zip(first, second, strict=True))
    counts, n = Counter(second), len(first)
    by_chance = sum(counts[label] for label in first)
    if by_chance == n * n:
        raise ValueError("Kappa is not defined unless at least two different labels are used.")
    return (agreed * n - by_chance) / (n * n - by_chance)
