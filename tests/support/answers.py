"""Reads the known answers in tests/answers, and runs them as a notebook would."""

import linecache
import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from dispatchlab.lessons.cells import checked_by, grade_id, role_of, source_of
from dispatchlab.lessons.material import learner_copy, lesson_names

FOLDER = Path(__file__).parents[1] / "answers"
SECTION = re.compile(r"^## (right|wrong)(?: (\w+))?: ([^\n]+)\n+```(\w+)\n(.*?)^```$", re.M | re.S)
HUNK = re.compile(r"((?:^-.*\n)+)((?:^\+.*\n)+)", re.M)


@dataclass(frozen=True)
class Answer:
    lesson: str
    exercise: str
    breaks: str | None
    label: str
    source: str

    def __str__(self):
        return f"{self.lesson}/{self.exercise}/{self.label}"


@cache
def cells_of(lesson):
    return learner_copy(lesson)["cells"]


def exercises():
    return [
        (lesson, grade_id(cell))
        for lesson in lesson_names()
        for cell in cells_of(lesson)
        if role_of(cell) == "answer"
    ]


def starter(lesson, exercise):
    return next(source_of(cell) for cell in cells_of(lesson) if grade_id(cell) == exercise)


def known_answers(lesson, exercise):
    path = FOLDER / lesson / f"{exercise}.md"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    answers = []
    for verdict, rule, label, language, code in SECTION.findall(text):
        source = patched(answers[0].source, code, path) if language == "diff" else code
        answers.append(
            Answer(lesson, exercise, rule if verdict == "wrong" else None, label, source)
        )
    assert len(answers) == len(re.findall(r"^## ", text, re.M)), f"{path}: a section is malformed"
    return answers


def patched(source, diff, path):
    for hunk in HUNK.findall(diff):
        old, new = ("\n".join(line[1:] for line in side.splitlines()) for side in hunk)
        assert old in source, f"{path}: the first right answer does not hold {old!r}"
        source = source.replace(old, new)
    return source


def evaluate(lesson, exercise, source):
    """The object that the check cell would pass, with only the lesson's given cells run before."""
    notebook = sys.modules["learner_notebook"] = ModuleType("learner_notebook")
    for cell in cells_of(lesson):
        if grade_id(cell) == exercise:
            break
        if role_of(cell) == "given":
            exec(source_of(cell), vars(notebook))
    name = f"<answer to {exercise}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), vars(notebook))
    checks = (checked_by(cell) for cell in cells_of(lesson) if role_of(cell) == "check")
    return vars(notebook)[dict(checks)[exercise]]
