"""Writes a rule's input into a message, one item to a line."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

_FIRST, _LAST = 10, 3


def listed(items: Sequence[T], describe: Callable[[T], str] = str) -> str:
    """Describe each item on an indented line. The middle of a long list is left out."""
    left_out = len(items) - _FIRST - _LAST
    if left_out > 1:
        first, last = map(describe, items[:_FIRST]), map(describe, items[-_LAST:])
        lines = [*first, f"... {left_out} more ...", *last]
    else:
        lines = [describe(item) for item in items]
    return "".join(f"\n  {line}" for line in lines) or " none."
