"""Tests the check itself. A pass proves nothing if, in the same state, anything would pass."""

from typing import Any

from dispatchlab.checking.deadline import NEVER_RAN
from dispatchlab.checking.expectations import attempt, same
from dispatchlab.checking.report import Status
from dispatchlab.checking.rules import Exercise
from dispatchlab.checking.suites import SuiteExercise

NO_PROOF = (
    "The check also passed an answer that does nothing, so its pass proves nothing. If you have "
    "patched a part of Python or of the course, take that out and restart the kernel. If you "
    "wrote this check, add a rule that looks at what the answer does."
)
_NEAR_MISSES: list[tuple[object, object]] = [
    ("a", "b"), (1, 2), (1, True), (["a"], ["b"]), (["a"], ["a", "a"]), ({"a": 1}, {"a": 2}),
    ({"a": 1, "b": 1}, {"a": 1}), ({1}, {2}),
]  # fmt: skip


def _does_nothing(*args: Any, **kwargs: Any) -> object:
    return object()


class _TestsNothing:
    def test_nothing(self) -> None:
        pass


def verdict_on_a_decoy(exercise: Exercise | SuiteExercise, seed: str, part: str | None) -> Status:
    """Grade an answer that is known to be wrong. A sound check says that it is."""
    for got, expected in _NEAR_MISSES:
        if same(got, expected):
            return "right"
    decoy = _TestsNothing if isinstance(exercise, SuiteExercise) else _does_nothing
    return exercise.grade(decoy, seed, part, explain=False).status


def is_fooled() -> bool:
    """Say whether, as things stand, the simplest check would pass a decoy or never run it."""
    probe = Exercise()
    probe.rule("It gives 1")(lambda answer, rng: attempt("", answer).equals(1))
    try:
        report = probe.grade(_does_nothing, "")
        return NEVER_RAN in report.text() or verdict_on_a_decoy(probe, "", None) == "right"
    except Exception:
        # A patch that only breaks the checker gains nothing.
        return False
