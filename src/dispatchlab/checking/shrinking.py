"""Makes a failing input smaller, by running its rule again on lower and fewer random draws.

The rule's own generator builds every input, so a smaller one is as valid as the first.
"""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from time import process_time
from typing import TypeVar

T = TypeVar("T")

_MOST_RUNS = 200
_MOST_SECONDS = 0.2
_MOST_DRAWS_PAST_THE_END = 500


class Draws(Random):
    """A random generator that notes each draw, as a fraction from 0 to 1.

    With `replayed`, it gives those fractions, and after them zeros, which make the plainest input.
    """

    def __init__(self, seed: str, replayed: Sequence[float] | None = None) -> None:
        super().__init__(seed)
        self._replayed = replayed
        self.drawn: list[float] = []

    def random(self) -> float:
        position = len(self.drawn)
        # Code that draws until it gets a new value would never end on zeros alone.
        if self._replayed is None or position > len(self._replayed) + _MOST_DRAWS_PAST_THE_END:
            fraction = super().random()
        else:
            fraction = self._replayed[position] if position < len(self._replayed) else 0.0
        self.drawn.append(fraction)
        return fraction

    def getrandbits(self, k: int, /) -> int:
        return int(self.random() * 2**k)


def smallest(failure: T, drawn: Sequence[float], run: Callable[[Draws], T | None]) -> T:
    """Return the failure of the smallest input found. `run` returns None if an input passes."""
    best = _without_last_zeros(drawn)
    end, runs = process_time() + _MOST_SECONDS, 0
    for width in (32, 8, 2, 1, 1):
        position = 0
        while position < len(best):
            for candidate in _plainer(best, position, width):
                runs += 1
                if runs > _MOST_RUNS or process_time() > end:
                    return failure
                rng = Draws("smallest", candidate)
                smaller = run(rng)
                used = _without_last_zeros(rng.drawn)
                if smaller is not None and (len(used), used) < (len(best), best):
                    failure, best = smaller, used
                    break
            else:
                position += width
    return failure


def _plainer(drawn: list[float], position: int, width: int) -> Iterator[list[float]]:
    """Give the draws without the stretch at `position`, and then with that stretch lowered."""
    before, after = drawn[:position], drawn[position + width :]
    stretch = drawn[position : position + width]
    yield before + after
    if any(stretch):
        yield before + [0.0] * len(stretch) + after
    if width == 1 and stretch[0] > 0.1:
        yield [*before, stretch[0] / 2, *after]


def _without_last_zeros(drawn: Sequence[float]) -> list[float]:
    kept = list(drawn)
    while kept and not kept[-1]:
        kept.pop()
    return kept
