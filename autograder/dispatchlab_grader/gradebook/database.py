"""nbgrader's gradebook: the assignments' cells, and each submission's marks."""

import contextlib
import functools
import json
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import api
from sqlalchemy.exc import DBAPIError

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.course.config import Config
from dispatchlab_grader.term.records import Record


@dataclass
class Master:
    """One nbgrader cell as the gradebook has it. A test's source includes its hidden part."""

    source: str
    locked: bool
    checksum: str
    points: float | None


@dataclass
class Standing:
    """The marks of one handed-in notebook as they stand, by grade cell.

    Attributes:
        waiting: The cells that have no mark yet.
        manual: The marks that the instructor gave, without any extra credit.
        by_hand: For each cell with a manual mark, extra credit or a comment, all three as a text.
        penalty: The points taken off for lateness.
    """

    scores: dict[str, float] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)
    manual: dict[str, float] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    by_hand: dict[str, str] = field(default_factory=dict)
    penalty: float = 0

    @property
    def total(self) -> float:
        return max(0, sum(self.scores.values()) - self.penalty)


def is_a_database_error(error: BaseException) -> bool:
    return isinstance(error, DBAPIError)


@contextlib.contextmanager
def open_gradebook(config: Config) -> Iterator["Gradebook"]:
    """Open a course's gradebook, and make it first if need be."""
    path = config.database_file
    try:
        if path and not path.exists():
            # Made aside, since nbgrader never adds its version table to a half-made one.
            with tempfile.TemporaryDirectory() as folder:
                api.Gradebook(f"sqlite:///{folder}/gradebook.db").close()
                write_atomically(path, Path(folder, "gradebook.db").read_bytes())
        with api.Gradebook(config.database_url, config.directory.course_id) as book:
            yield Gradebook(book)
    except DBAPIError as error:
        is_old = "no such column" in str(error.orig)
        advice = "Run `nbgrader db upgrade`." if is_old else "Put that right, and run this again."
        raise InputError(f"{path or 'The gradebook'}: {error.orig}. {advice}") from error


class Gradebook:
    """An open gradebook. `open_gradebook` gives one. `book` is nbgrader's, `db` its session."""

    def __init__(self, book: Any) -> None:
        self.book = book
        self.db = book.db
        # An assignment's cells are settled before its first mark is stored.
        self._names = functools.cache(self._read_names)
        self._blank_submission = functools.cache(self._read_blank_submission)

    def assignments(self) -> set[str]:
        """List the assignments whose notebooks have been recorded."""
        return {name for (name,) in self.db.query(api.Assignment.name).join(api.Notebook)}

    def max_scores(self) -> dict[str, dict[str, float]]:
        """Give the points of each notebook of each assignment."""
        found: dict[str, dict[str, float]] = defaultdict(dict)
        columns = (api.Assignment.name, api.Notebook.name, api.Notebook.max_score)
        for assignment, notebook, most in self.db.query(*columns).join(api.Assignment):
            found[assignment][notebook] = most
        return dict(found)

    def has_submissions(self, assignment: str) -> bool:
        submissions = self.db.query(api.SubmittedAssignment.id).join(api.Assignment)
        return submissions.filter(api.Assignment.name == assignment).first() is not None

    def prepare_assignment(self, name: str, notebooks: Collection[str]) -> None:
        """Make sure that an assignment is there, with no notebooks but these."""
        recorded = {each.name for each in self.book.update_or_create_assignment(name).notebooks}
        if recorded != set(notebooks) and self.has_submissions(name):
            raise InputError(f"{name} has submissions, so no notebook can be added or removed.")
        for notebook in recorded - set(notebooks):
            self.book.remove_notebook(notebook, name)
        # Ends this session's transaction, since nbgrader's steps open sessions of their own.
        self.db.commit()

    def remove_assignment(self, name: str) -> None:
        self.db.rollback()
        if not self.has_submissions(name):
            with contextlib.suppress(api.MissingEntry):
                self.book.remove_assignment(name)

    def notebooks_of(self, assignment: str) -> dict[str, tuple[dict[str, Master], JsonObject]]:
        """Give each notebook's cells and its kernel's specification, in nbgrader's order."""
        self.db.expire_all()
        found = {}
        for notebook in self.book.find_assignment(assignment).notebooks:
            points = {c.name: c.max_score for c in notebook.grade_cells + notebook.task_cells}
            masters = {
                cell.name: Master(cell.source, cell.locked, cell.checksum, points.get(cell.name))
                for cell in notebook.source_cells
            }
            kernel = json.loads(notebook.kernelspec or "{}")
            found[notebook.name] = dict(sorted(masters.items())), kernel
        return dict(sorted(found.items(), key=lambda item: f"{item[0]}.ipynb"))

    def assignment_ids(self) -> dict[str, str]:
        return dict(self.db.query(api.Assignment.name, api.Assignment.id).all())

    def store(self, student: str, assignment: str, record: Record, is_flagged: bool) -> None:
        """Store automatic marks in one transaction. Manual marks and comments stay as they are."""
        submission = self.submission(student, assignment) or self._add(student, assignment)
        for notebook in submission.notebooks:
            notebook_name, names = self._names(notebook.notebook_id)
            result = record.notebooks.get(notebook_name)
            scores = {mark.cell: mark.score for mark in result.marks} if result else {}
            notebook.flagged = notebook.flagged or is_flagged
            for grade in notebook.grades:
                grade.auto_score = scores.get(names[grade.cell_id])
                grade.needs_manual_grade = grade.auto_score is None and grade.manual_score is None
            for comment in notebook.comments:
                name = names[comment.cell_id]
                is_a_task = name in scores and scores[name] is None
                is_answered = is_a_task or (result is not None and name in result.answers)
                comment.auto_comment = None if is_answered else "No response."
        self.db.commit()

    def set_timestamp(self, student: str, assignment: str, time: datetime | None) -> None:
        self.submission(student, assignment).timestamp = time and time.replace(tzinfo=None)
        self.db.commit()

    def submission(self, student: str, assignment: str) -> Any:
        theirs = self.db.query(api.SubmittedAssignment).filter_by(student_id=student)
        return theirs.join(api.Assignment).filter(api.Assignment.name == assignment).first()

    def submitted(self) -> set[tuple[str, str]]:
        """List the student and the assignment of each submission."""
        pairs = self.db.query(api.SubmittedAssignment.student_id, api.Assignment.name)
        return {(student, name) for student, name in pairs.join(api.Assignment)}

    def standings(self, student: str | None = None) -> dict[tuple[str, str], dict[str, Standing]]:
        """Give each notebook's standing, by student and assignment and then by its name."""
        notebook, grade, comment = api.SubmittedNotebook, api.Grade, api.Comment

        def of_notebooks(*columns: Any) -> Any:
            query = self.db.query(notebook.id, *columns).select_from(notebook)
            query = query.join(notebook.assignment)
            is_theirs = api.SubmittedAssignment.student_id == student
            return query if student is None else query.filter(is_theirs)

        names = dict(self.db.query(api.BaseCell.id, api.BaseCell.name).all())
        by_id: dict[str, Standing] = defaultdict(Standing)
        grades = of_notebooks(
            grade.cell_id, grade.auto_score, grade.manual_score, grade.extra_credit
        )
        for notebook_id, cell, auto, manual, extra in grades.join(notebook.grades):
            standing, given = by_id[notebook_id], auto if manual is None else manual
            standing.scores[names[cell]] = (given or 0) + (extra or 0)
            if given is None:
                standing.waiting.append(names[cell])
            if manual is not None:
                standing.manual[names[cell]] = manual
            if manual is not None or extra:
                standing.by_hand[names[cell]] = f"{manual} {extra}"
        remarks = of_notebooks(comment.cell_id, comment.manual_comment).join(notebook.comments)
        for notebook_id, cell, text in remarks.filter(comment.manual_comment != ""):
            standing = by_id[notebook_id]
            standing.comments[names[cell]] = text
            standing.by_hand[names[cell]] = f"{standing.by_hand.get(names[cell], '')} {text}"
        handed_in = of_notebooks(
            api.SubmittedAssignment.student_id, api.Assignment.name, api.Notebook.name,
            notebook.late_submission_penalty,
        ).join(notebook.notebook).join(api.SubmittedAssignment.assignment)  # fmt: skip
        found: dict[tuple[str, str], dict[str, Standing]] = defaultdict(dict)
        for notebook_id, whose, assignment, name, penalty in handed_in.order_by(api.Notebook.name):
            by_id[notebook_id].penalty = penalty or 0
            by_id[notebook_id].waiting.sort()
            found[whose, assignment][name] = by_id[notebook_id]
        return dict(found)

    def _read_names(self, notebook_id: str) -> tuple[str, dict[str, str]]:
        """Give a notebook's name, and its cells' names by their ids."""
        with self.db.no_autoflush:
            name = self.db.query(api.Notebook.name).filter_by(id=notebook_id).scalar()
            cells = self.db.query(api.BaseCell.id, api.BaseCell.name)
            return name, dict(cells.filter_by(notebook_id=notebook_id).all())

    def _add(self, student: str, name: str) -> Any:
        if self.db.query(api.Student.id).filter_by(id=student).first() is None:
            self.db.add(api.Student(id=student))
        assignment_id, notebooks = self._blank_submission(name)
        submission = api.SubmittedAssignment(assignment_id=assignment_id, student_id=student)
        for notebook_id, graded, commented in notebooks:
            notebook = api.SubmittedNotebook(notebook_id=notebook_id, assignment=submission)
            notebook.grades = [api.Grade(cell_id=cell) for cell in graded]
            notebook.comments = [api.Comment(cell_id=cell) for cell in commented]
        self.db.add(submission)
        return submission

    def _read_blank_submission(
        self, name: str
    ) -> tuple[str, list[tuple[str, list[str], list[str]]]]:
        """Give the ids of an assignment, its notebooks, and their cells with marks and comments."""
        assignment, notebooks = self.book.find_assignment(name), []
        for master in assignment.notebooks:
            graded = [cell.id for cell in master.grade_cells + master.task_cells]
            commented = [cell.id for cell in master.solution_cells + master.task_cells]
            notebooks.append((master.id, graded, commented))
        return assignment.id, notebooks
