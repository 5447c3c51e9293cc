"""What the author of a lesson needs: exercises, their rules, seeded bugs and questions."""

from dispatchlab.checking import draw
from dispatchlab.checking.comparing import compare
from dispatchlab.checking.draw import word
from dispatchlab.checking.expectations import Outcome, attempt, require, same, show
from dispatchlab.checking.questions import Choice, Question
from dispatchlab.checking.rules import Exercise
from dispatchlab.checking.suites import Bug, SuiteExercise, seeder

__all__ = [
    "Bug", "Choice", "Exercise", "Outcome", "Question", "SuiteExercise", "attempt", "compare",
    "draw", "require", "same", "seeder", "show", "word",
]  # fmt: skip
