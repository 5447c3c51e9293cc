"""One package for each lesson, and in it one module for each exercise, named by its id."""

import difflib
import hashlib
import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dispatchlab.checking import Exercise, SuiteExercise
from dispatchlab.errors import InputError

if TYPE_CHECKING:
    from dispatchlab.widgets.predict import Question

MODULES = {
    path.stem: f"{__name__}.{path.parent.name}.{path.stem}"
    for path in sorted(Path(__file__).parent.glob("lesson_*/[!_]*.py"))
}


def find_exercise(exercise_id: str) -> Exercise | SuiteExercise:
    if not isinstance(exercise_id, str):
        raise InputError('The id of the exercise comes first, in quotes, such as "dispatch".')
    if exercise_id not in MODULES:
        raise InputError(f"There is no exercise {exercise_id!r}.{suggestion(exercise_id, MODULES)}")
    exercise: Exercise | SuiteExercise = importlib.import_module(MODULES[exercise_id]).exercise
    return exercise


def find_question(name: str) -> "Question":
    """A prediction such as `02/arguments`. They are kept here so that no cell shows the answer."""
    lesson, _, key = name.partition("/")
    try:
        module = importlib.import_module(f"{__name__}.lesson_{lesson}._predictions")
        question: Question = module.QUESTIONS[key]
    except (ModuleNotFoundError, KeyError):
        raise InputError(f"There is no prediction {name!r}.") from None
    return question


def rules_digest(lesson: str) -> str:
    """Changes whenever a rule of this lesson does."""
    files = sorted(Path(__file__).parent.glob(f"lesson_{lesson[:2]}/*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def suggestion(typed: str, known: Iterable[str]) -> str:
    names = list(known)
    close = difflib.get_close_matches(typed, names, n=1) or [n for n in names if typed in n]
    return f" Did you mean {close[0]!r}?" if close else ""
