"""Holds an answer against a reference on one input."""

import copy
from collections.abc import Callable
from typing import Any

from dispatchlab.checking.delegation import allowed
from dispatchlab.checking.expectations import RuleBroken, attempt, same, show, where_they_differ


def compare(
    answer: Callable[..., Any],
    reference: Callable[..., Any],
    *args: Any,
    alike: Callable[[Any, Any], bool] = same,
    advice: str = "",
) -> None:
    """Break the rule unless the answer does what the reference does with these arguments, twice.

    Each call gets a deep copy of them. Where the reference raises, the answer must raise the same
    class or a subclass. `alike(got, expected)` says whether a value is right.
    """
    listed = ", ".join(map(show, args))
    given = f"The argument was {listed}." if len(args) == 1 else f"The arguments were {listed}."
    with allowed():
        expected = attempt(given, reference, *copy.deepcopy(args))
    for said in (given, f"{given}\nThe first call was right. Then it was called again."):
        outcome = attempt(said, answer, *copy.deepcopy(args))
        if expected.error is not None:
            outcome.raised(type(expected.error), advice)
        elif not alike(outcome.returned(advice), expected.value):
            raise RuleBroken(
                f"{said}\n{where_they_differ(outcome.value, expected.value)}\n{advice}"
            )
