"""Our lessons' known answers, and a way to run one as a notebook would, but with no kernel."""

import linecache
import sys
from functools import cache
from types import ModuleType

from dispatchlab.authoring.known_answers import read_known_answers
from dispatchlab.lessons.catalogue import installed_lessons, lesson_of
from dispatchlab.lessons.cells import grade_id, role_of, source_of
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import learner_copy, lesson_names


@cache
def handout_of(lesson):
    return Handout(learner_copy(lesson))


def exercises():
    return [
        (lesson, grade_id(cell))
        for lesson in lesson_names()
        for cell in handout_of(lesson).cells
        if role_of(cell) == "answer"
    ]


def starter(lesson, exercise):
    return next(source_of(cell) for cell in handout_of(lesson).cells if grade_id(cell) == exercise)


def solution_source(exercise):
    return lesson_of(exercise).solution(exercise)


def known_answers(lesson, exercise):
    return read_known_answers(installed_lessons()[lesson].answers_file(exercise))


def evaluate(lesson, exercise, source):
    """The object that the check cell would pass, with only the lesson's given cells run before."""
    notebook = sys.modules["learner_notebook"] = ModuleType("learner_notebook")
    for cell in handout_of(lesson).cells:
        if grade_id(cell) == exercise:
            break
        if role_of(cell) == "given":
            exec(source_of(cell), vars(notebook))
    name = f"<answer to {exercise}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), vars(notebook))
    return vars(notebook)[handout_of(lesson).answer_names[exercise]]
