"""Finds an exercise or a question: beside the notebook first, then in the installed lessons."""

import functools
from collections.abc import Collection
from pathlib import Path

from dispatchlab.checking import Exercise, Question, SuiteExercise
from dispatchlab.errors import InputError, suggestion
from dispatchlab.lessons.folder import Lesson
from dispatchlab.lessons.material import ROOT


@functools.cache
def installed_lessons() -> dict[str, Lesson]:
    """Find the lessons that come with Dispatch Lab."""
    # On a site they have no text, which holds the solutions.
    lessons = map(Lesson, sorted((ROOT / "solutions").glob("[!.]*/")))
    return {
        lesson.name: lesson
        for lesson in lessons
        if lesson.text_file.is_file() or any(lesson.checks_folder.glob("*.py"))
    }


@functools.cache
def lesson_here() -> Lesson:
    """Give the notebook's own folder. It is remembered, since a later cell may change directory."""
    return Lesson(Path.cwd())


def lesson_of(exercise_id: str) -> Lesson:
    """Find the lesson that holds an exercise's checks."""
    if not isinstance(exercise_id, str):
        raise InputError("The id of the exercise comes first, in quotes.")
    for lesson in _with_its_namesake(lesson_here()):
        if exercise_id in lesson.exercise_ids:
            return lesson
    holders = [each for each in installed_lessons().values() if exercise_id in each.exercise_ids]
    if len(holders) == 1:
        return holders[0]
    if holders:
        raise InputError(
            f"The lessons {' and '.join(each.name for each in holders)} each have an exercise "
            f"{exercise_id!r}. Run this notebook in its own lesson's folder."
        )
    lessons = [lesson_here(), *installed_lessons().values()]
    advice = suggestion(exercise_id, (known for each in lessons for known in each.exercise_ids))
    if not lesson_here().exercise_ids:
        advice += (
            " If this notebook came with a folder named checks, put that folder beside it and "
            "restart the kernel."
        )
    raise InputError(f"There is no exercise {exercise_id!r}.{advice}")


def find_exercise(exercise_id: str) -> Exercise | SuiteExercise:
    return lesson_of(exercise_id).exercise(exercise_id)


def find_question(name: str, here: Lesson | None = None) -> Question:
    """Find the question `NAME` of the notebook's own lesson, or `LESSON/NAME` of any lesson."""
    here = here or lesson_here()
    typed, _, key = name.rpartition("/")
    lessons = _with_its_namesake(here)
    if typed:
        lessons += installed_lessons().values()
        lessons = [lesson for lesson in lessons if _is_called(lesson.name, typed)]
    for lesson in lessons:
        if question := lesson.questions().get(key):
            return question
    raise InputError(f"There is no prediction {name!r}.")


def _with_its_namesake(here: Lesson) -> list[Lesson]:
    """Give a notebook's folder, and then the installed lesson of the same name if there is one."""
    namesake = installed_lessons().get(here.name)
    return [here, namesake] if namesake else [here]


def lesson_named(typed: str, names: Collection[str]) -> str:
    """Give the name of the lesson that a user meant by its name or its number."""
    matches = [name for name in names if _is_called(name, typed)]
    if typed in matches:
        return typed
    if len(matches) > 1:
        raise InputError(f"{typed} could be {' or '.join(matches)}. Give the whole name.")
    if not matches:
        raise InputError(f"There is no lesson {typed!r}.{suggestion(typed, names)}")
    return matches[0]


def _is_called(name: str, typed: str) -> bool:
    number = name.partition("_")[0]
    if typed.isdecimal() and number.isdecimal():
        return int(typed) == int(number)
    return typed == name
