"""What the author of an exercise needs to state its rules."""

from dispatchlab.checking.expectations import Outcome, attempt, require, same, show, word
from dispatchlab.checking.rules import Exercise
from dispatchlab.checking.suites import Bug, SuiteExercise, seeder

__all__ = [
    "Bug", "Exercise", "Outcome", "SuiteExercise", "attempt", "require", "same", "seeder", "show",
    "word",
]  # fmt: skip
