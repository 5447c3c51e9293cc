"""Finds work that matches the solutions or another student's. It has no bearing on any mark."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.lessons.cells import grade_id, role_of, source_of, without_markers
from dispatchlab.lessons.reading import read_notebook
from dispatchlab_grader.likeness import digest_of
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.rows import Row

SOLUTIONS = "(solutions)"
# When more than this share one answer, each is paired only with this many of them.
MOST_PARTNERS = 10
# Answers that were written apart often coincide if they have fewer tokens than these.
TOO_SHORT_TO_COUNT = 30
TELLING_ALONE = 60
TELLING_TOGETHER = 100


class Answer(NamedTuple):
    """One student's answer to one exercise."""

    row: Row
    exercise: str
    text: str
    own_tokens: int


@dataclass
class Match:
    """Two pieces of work for one assignment that have answers in common.

    Attributes:
        other: A student whose id sorts after that of `student`, or `SOLUTIONS`.
        texts: By exercise, the student's answer and the other's.
        sizes: How many tokens of each answer were not handed to every student.
    """

    assignment: str
    student: str
    other: str
    texts: dict[str, tuple[str, str]] = field(default_factory=dict)
    sizes: list[int] = field(default_factory=list)

    @property
    def is_telling(self) -> bool:
        return max(self.sizes) >= TELLING_ALONE or sum(self.sizes) >= TELLING_TOGETHER


def matches(overview: Overview) -> list[Match]:
    """Give the matches by assignment: pairs of students first, and the larger matches first."""
    found: dict[tuple[str, str, str], Match] = {}

    def note(answer: Answer, other: str, others_text: str) -> None:
        key = answer.row.assignment, answer.row.student, other
        match = found.setdefault(key, Match(*key))
        match.texts[answer.exercise] = answer.text, others_text
        match.sizes.append(answer.own_tokens)

    solutions: dict[str, dict[tuple[str, str], str]] = {}
    for (assignment, _, exercise, digest), answers in _alike(overview).items():
        if assignment not in solutions:
            solutions[assignment] = _solutions(overview, assignment)
        if solution := solutions[assignment].get((exercise, digest)):
            for answer in answers:
                note(answer, SOLUTIONS, solution)
            continue
        for position, first in enumerate(answers[:MOST_PARTNERS]):
            for second in answers[position + 1 :]:
                if not _are_one_group(first.row, second.row):
                    note(first, second.row.student, second.text)
    return sorted(
        (match for match in found.values() if match.is_telling),
        key=lambda m: (m.assignment, m.other == SOLUTIONS, -sum(m.sizes), m.student, m.other),
    )


def as_rows(found: list[Match]) -> list[tuple[str, str, str, str]]:
    """Give the table of `similarity.csv`, in which a pair stands once under each of the two."""
    rows = []
    for match in found:
        exercises = " ".join(sorted(match.texts))
        rows.append((match.assignment, match.student, match.other, exercises))
        if match.other != SOLUTIONS:
            rows.append((match.assignment, match.other, match.student, exercises))
    return [("assignment", "student_id", "other", "exercises"), *sorted(rows)]


def _alike(overview: Overview) -> dict[tuple[str, str, str, str], list[Answer]]:
    """Gather the answers that count by their assignment, notebook, exercise and digest."""
    alike = defaultdict(list)
    for row in overview.rows.values():
        for notebook, result in row.record.notebooks.items():
            folder = f"{notebook}/" if len(row.record.notebooks) > 1 else ""
            for exercise, likeness in result.likenesses.items():
                if (size := likeness.own_tokens) >= TOO_SHORT_TO_COUNT:
                    answer = Answer(row, folder + exercise, result.answers[exercise], size)
                    alike[row.assignment, notebook, exercise, likeness.digest].append(answer)
    return alike


def _are_one_group(one: Row, other: Row) -> bool:
    return one.counts is not None and other.student in one.counts.students


def _solutions(overview: Overview, assignment: str) -> dict[tuple[str, str], str]:
    """Give the course's solutions and those that we publish, by their exercise and digest."""
    return {
        (exercise, digest_of(text)): text for exercise, text in _solved_cells(overview, assignment)
    }


def _solved_cells(overview: Overview, assignment: str) -> Iterator[tuple[str, str]]:
    config = overview.office.course.config
    paths = list(config.notebooks_in(config.folder_of("source", assignment)).values())
    if published := installed_lessons().get(assignment):
        paths.append(published.notebook_file)
    for path in paths:
        for cell in read_notebook(path)["cells"]:
            if role_of(cell) in ("answer", "written"):
                yield grade_id(cell), without_markers(source_of(cell))
