"""Finds the mistakes in a lesson that show without running any of its cells."""

import re
from collections.abc import Iterator

import nbformat

from dispatchlab.authoring.known_answers import read_known_answers
from dispatchlab.authoring.releasing import release
from dispatchlab.authoring.text import LessonText, read_authors_file
from dispatchlab.checking import Exercise, SuiteExercise
from dispatchlab.checking.suites import PASS_ON_CORRECT
from dispatchlab.errors import LessonError, suggestion
from dispatchlab.lessons.cells import grade_id, role_of
from dispatchlab.lessons.check_calls import check_calls
from dispatchlab.lessons.folder import Lesson
from dispatchlab.lessons.handout import Handout

_SOLUTION = re.compile(r"BEGIN SOLUTION[^\n]*\n(.*?)\n[^\n]*END SOLUTION", re.DOTALL)
# Shorter code than this may well be in a file by chance.
_TELLING_CHARACTERS = 30


def mistakes_in(lesson: Lesson, text: LessonText) -> Iterator[LessonError]:
    """Hold a lesson's text, checks, known answers and questions against each other."""
    handout = Handout(text.notebook)
    yield from _in_cells(lesson, text, handout)
    for exercise_id in lesson.exercise_ids:
        try:
            yield from _in_exercise(lesson, lesson.exercise(exercise_id), text, handout)
        except LessonError as error:
            yield error
    for path in sorted(lesson.answers_folder.glob("[!.]*.md")):
        if path.stem not in lesson.exercise_ids:
            yield LessonError(path, 1, f"There is no checks/{path.stem}.py for these answers.")
    for name, question in lesson.questions().items():
        if sum(choice.right for choice in question.choices) != 1:
            line = _line_with(name, read_authors_file(lesson.questions_file))
            problem = f"The question {name!r} needs exactly one choice with right=True."
            yield LessonError(lesson.questions_file, line, problem)
    for name, path in lesson.data_files().items():
        if path.suffix == ".ipynb" and "/" not in name:
            problem = "A lesson has one notebook, which is built from its text. Move this one out."
            yield LessonError(path, 1, problem)


def _in_cells(lesson: Lesson, text: LessonText, handout: Handout) -> Iterator[LessonError]:
    answers: list[str] = []
    for cell in text.notebook.cells:
        if role_of(cell) != "other" and (problem := _nbgraders_objection(cell)):
            yield text.mistake(cell.id, problem)
        if role_of(cell) == "answer":
            answers.append(grade_id(cell))
            if (
                grade_id(cell) not in handout.exercise_ids
                and handout.checks
                and not handout.is_plain
            ):
                yield text.mistake(cell.id, "No cell with points checks this answer.")
        calls = check_calls(cell.source) if role_of(cell) == "test" else []
        for call in calls[:1] if not handout.checks and lesson.exercise_ids else ():
            problem = "A given cell must hold `from dispatchlab import check`."
            yield text.mistake(cell.id, problem, call.line)
        for call in handout.checks.get(grade_id(cell), ()):
            if call.is_hidden:
                continue
            if call.exercise not in lesson.exercise_ids:
                advice = suggestion(call.exercise, lesson.exercise_ids)
                yield text.mistake(
                    cell.id, f"There is no checks/{call.exercise}.py.{advice}", call.line
                )
            elif call.exercise not in answers:
                problem = f"No cell above this one has the option `:answer: {call.exercise}`."
                yield text.mistake(cell.id, problem, call.line)


def _nbgraders_objection(cell: object) -> str | None:
    try:
        release(nbformat.from_dict({**nbformat.v4.new_notebook(), "cells": [cell]}))
    except Exception as error:
        return f"nbgrader cannot release this cell: {str(error).splitlines()[0]}"
    return None


def _in_exercise(
    lesson: Lesson, exercise: Exercise | SuiteExercise, text: LessonText, handout: Handout
) -> Iterator[LessonError]:
    path = lesson.checks_file(exercise.id)
    line = _line_with("exercise =", read_authors_file(path))
    if isinstance(exercise.hints, str) or not all(isinstance(h, str) for h in exercise.hints):
        yield LessonError(path, line, "`hints` must be a list of texts.")
    if isinstance(exercise, SuiteExercise):
        rules = [PASS_ON_CORRECT, *(bug.name for bug in exercise.bugs)]
        if not (exercise.correct and exercise.bugs):
            yield LessonError(path, line, "It needs a correct version and a seeded bug.")
    else:
        rules = [rule.name for rule in exercise.rules]
        if not rules:
            yield LessonError(path, line, "It has no rule. Add one with @exercise.rule(TITLE).")
        for rule in exercise.rules:
            if rule.cases is not None and not rule.cases:
                rule_line = _line_with(f"def {rule.name}(", read_authors_file(path))
                yield LessonError(path, rule_line, "With no cases, this rule could never fail.")
    checked: set[str | None] = set()
    for cell_id, calls in handout.checks.items():
        for call in (call for call in calls if call.exercise == exercise.id and not call.is_hidden):
            checked |= exercise.parts if call.part is None else {call.part}
            if call.part is not None and call.part not in exercise.parts:
                yield text.mistake(cell_id, f"No rule has the part {call.part!r}.", call.line)
    if not checked:
        advice = "If it is a helper, start its name with `_`."
        yield LessonError(path, line, f"No cell with points checks {exercise.id!r}. {advice}")
    elif unchecked := exercise.parts - checked:
        yield LessonError(path, line, f"No cell checks the rules with part={unchecked.pop()!r}.")
    for answer in read_known_answers(lesson.answers_file(exercise.id)):
        if answer.breaks and answer.breaks not in rules:
            known = ", ".join(dict.fromkeys(rules))
            yield answer.mistake(f"There is no rule {answer.breaks!r}. The rules are: {known}.")


def leaks_in(lesson: Lesson, text: LessonText) -> Iterator[LessonError]:
    """Find each file that students get, and that holds known answers or a solution."""
    regions = {
        " ".join(region.split()): cell.id
        for cell in text.notebook.cells
        for region in _SOLUTION.findall(cell.source)
    }
    handed_out = [*lesson.checks_files().values(), *lesson.data_files().values()]
    for path in (path for path in handed_out if path.suffix in (".py", ".md", ".txt")):
        content = path.read_text(encoding="utf-8", errors="replace")
        if answer := re.search(r"^## (right|wrong \S+):", content, re.MULTILINE):
            problem = "Students get this file. Known answers belong in answers/."
            yield LessonError(path, _line_with(answer[0], content), problem)
        for solution, name in regions.items():
            if len(solution) >= _TELLING_CHARACTERS and solution in " ".join(content.split()):
                found = re.search(r"\s+".join(map(re.escape, solution.split())), content)
                line = content.count("\n", 0, found.start() if found else 0) + 1
                yield LessonError(path, line, f"Students get this file, and it solves {name}.")


def _line_with(text: str, content: str) -> int:
    return content.count("\n", 0, max(content.find(text), 0)) + 1
