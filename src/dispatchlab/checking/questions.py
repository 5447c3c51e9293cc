"""A question that a lesson asks in the middle of a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Choice:
    """One answer to a `Question`, with the explanation that is shown to whoever picks it."""

    text: str
    explanation: str
    right: bool = False


@dataclass(frozen=True)
class Question:
    """A question about what happens next in a run, which `predict` asks.

    Attributes:
        run: The code to run. What a simulator or a shop does in it becomes the steps.
        pause_after: How many steps the learner sees before choosing.
        prompt: The question itself.
        choices: The answers on offer, of which exactly one is right.
    """

    run: Callable[[], object]
    pause_after: int
    prompt: str
    choices: Sequence[Choice]
