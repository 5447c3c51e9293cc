"""nbgrader's gradebook: the assignments' cells, and each submission's marks."""

import contextlib
import json
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbgrader import api
from nbgrader.utils import parse_utc
from sqlalchemy.exc import DBAPIError

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.course.config import Config
from dispatchlab_grader.gradebook.records import Record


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
        manual: The cells whose mark the instructor gave.
        penalty: The points taken off for lateness.
    """

    scores: dict[str, float] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)
    manual: list[str] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)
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
            yield Gradebook(book, config)
    except DBAPIError as error:
        is_old = "no such column" in str(error.orig)
        advice = "Run `nbgrader db upgrade`." if is_old else "Put that right, and run this again."
        raise InputError(f"{path or 'The gradebook'}: {error.orig}. {advice}") from error


class Gradebook:
    """An open gradebook. `open_gradebook` gives one."""

    def __init__(self, book: Any, config: Config) -> None:
        self._book = book
        self._db = book.db
        self._config = config
        self._cells: dict[str, dict[str, str]] = {}

    def assignments(self) -> set[str]:
        """List the assignments whose notebooks have been recorded."""
        return {name for (name,) in self._db.query(api.Assignment.name).join(api.Notebook)}

    def max_scores(self) -> dict[str, dict[str, float]]:
        """Give the points of each notebook of each assignment."""
        found: dict[str, dict[str, float]] = defaultdict(dict)
        columns = (api.Assignment.name, api.Notebook.name, api.Notebook.max_score)
        for assignment, notebook, most in self._db.query(*columns).join(api.Assignment):
            found[assignment][notebook] = most
        return dict(found)

    def has_submissions(self, assignment: str) -> bool:
        submissions = self._db.query(api.SubmittedAssignment.id).join(api.Assignment)
        return submissions.filter(api.Assignment.name == assignment).first() is not None

    def prepare_assignment(self, name: str, notebooks: Collection[str]) -> None:
        """Make sure that an assignment is there, with no notebooks but these."""
        recorded = {each.name for each in self._book.update_or_create_assignment(name).notebooks}
        if recorded != set(notebooks) and self.has_submissions(name):
            raise InputError(f"{name} has submissions, so no notebook can be added or removed.")
        for notebook in recorded - set(notebooks):
            self._book.remove_notebook(notebook, name)
        # Ends this session's transaction, since nbgrader's steps open sessions of their own.
        self._db.commit()

    def remove_assignment(self, name: str) -> None:
        self._db.rollback()
        if not self.has_submissions(name):
            with contextlib.suppress(api.MissingEntry):
                self._book.remove_assignment(name)

    def notebooks_of(self, assignment: str) -> dict[str, tuple[dict[str, Master], JsonObject]]:
        """Give each notebook's cells and its kernel's specification, in nbgrader's order."""
        self._db.expire_all()
        found = {}
        for notebook in self._book.find_assignment(assignment).notebooks:
            points = {c.name: c.max_score for c in notebook.grade_cells + notebook.task_cells}
            masters = {
                cell.name: Master(cell.source, cell.locked, cell.checksum, points.get(cell.name))
                for cell in notebook.source_cells
            }
            kernel = json.loads(notebook.kernelspec or "{}")
            found[notebook.name] = dict(sorted(masters.items())), kernel
        return dict(sorted(found.items(), key=lambda item: f"{item[0]}.ipynb"))

    def store(self, record: Record, timestamp: str | None) -> None:
        """Store automatic marks in one transaction. Manual marks and comments stay as they are."""
        submission = self._submission(record)
        if submission is None:
            return
        if timestamp:
            submission.timestamp = parse_utc(timestamp)
        for notebook in submission.notebooks:
            result = record.notebooks.get(notebook.name)
            scores = {mark.cell: mark.score for mark in result.marks} if result else {}
            notebook.flagged = notebook.flagged or record.status in ("flagged", "unreadable")
            names = self._cell_names(notebook.notebook_id)
            for grade in notebook.grades:
                grade.auto_score = scores.get(names[grade.cell_id])
                grade.needs_manual_grade = grade.auto_score is None and grade.manual_score is None
            for comment in notebook.comments:
                name = names[comment.cell_id]
                is_a_task = name in scores and scores[name] is None
                is_answered = is_a_task or (result is not None and name in result.answers)
                comment.auto_comment = None if is_answered else "No response."
        self._db.commit()

    def apply_late_penalties(self, assignments: Collection[str]) -> None:
        """Work out each penalty anew, with the plugin that the course's settings name."""
        assigning = self._config.preprocessor("AssignLatePenalties")
        plugin = assigning.plugin_class(parent=assigning)
        dated = self._db.query(api.SubmittedAssignment).join(api.Assignment)
        dated = dated.filter(api.SubmittedAssignment.timestamp.isnot(None))
        for submission in dated.filter(api.Assignment.name.in_(assignments)):
            late = submission.total_seconds_late
            for notebook in submission.notebooks:
                penalty = None
                if late > 0:
                    penalty = plugin.late_submission_penalty(
                        submission.student_id, notebook.score, late
                    )
                if penalty is not None:
                    penalty = min(max(penalty, 0), notebook.score)
                notebook.late_submission_penalty = penalty
        self._db.commit()

    def standings(self) -> dict[tuple[str, str], dict[str, Standing]]:
        """Give each notebook's standing, by student and assignment and then by its name."""
        names = dict(self._db.query(api.BaseCell.id, api.BaseCell.name).all())
        by_id: dict[str, Standing] = defaultdict(Standing)
        grade, comment = api.Grade, api.Comment
        columns = (grade.notebook_id, grade.cell_id, grade.auto_score, grade.manual_score)
        for notebook, cell, auto, manual, extra in self._db.query(*columns, grade.extra_credit):
            standing, given = by_id[notebook], auto if manual is None else manual
            standing.scores[names[cell]] = (given or 0) + (extra or 0)
            if given is None:
                standing.waiting.append(names[cell])
            if manual is not None:
                standing.manual.append(names[cell])
        remarks = self._db.query(comment.notebook_id, comment.cell_id, comment.manual_comment)
        for notebook, cell, text in remarks.filter(comment.manual_comment.isnot(None)):
            by_id[notebook].comments[names[cell]] = text
        handed_in = self._db.query(
            api.SubmittedNotebook.id, api.SubmittedAssignment.student_id, api.Assignment.name,
            api.Notebook.name, api.SubmittedNotebook.late_submission_penalty,
        ).select_from(api.SubmittedNotebook)  # fmt: skip
        handed_in = handed_in.join(api.SubmittedNotebook.notebook).join(
            api.SubmittedNotebook.assignment
        )
        found: dict[tuple[str, str], dict[str, Standing]] = defaultdict(dict)
        for notebook, student, assignment, name, penalty in handed_in.join(
            api.SubmittedAssignment.assignment
        ):
            by_id[notebook].penalty = penalty or 0
            found[student, assignment][name] = by_id[notebook]
        return dict(found)

    def _cell_names(self, notebook_id: str) -> dict[str, str]:
        if notebook_id not in self._cells:
            cells = self._db.query(api.BaseCell.id, api.BaseCell.name)
            self._cells[notebook_id] = dict(cells.filter_by(notebook_id=notebook_id).all())
        return self._cells[notebook_id]

    def _submission(self, record: Record) -> Any:
        """Find or add a submission. Unreadable work gets none, which nbgrader would export as 0."""
        if not record.assignment:
            return None
        found = self._db.query(api.SubmittedAssignment).filter_by(student_id=record.student)
        submission = (
            found.join(api.Assignment).filter(api.Assignment.name == record.assignment).first()
        )
        if submission is not None or record.status == "unreadable":
            return submission
        if self._db.query(api.Student.id).filter_by(id=record.student).first() is None:
            self._db.add(api.Student(id=record.student))
        assignment = self._book.find_assignment(record.assignment)
        submission = api.SubmittedAssignment(assignment_id=assignment.id, student_id=record.student)
        for master in assignment.notebooks:
            notebook = api.SubmittedNotebook(notebook_id=master.id, assignment=submission)
            graded = master.grade_cells + master.task_cells
            notebook.grades = [api.Grade(cell_id=cell.id) for cell in graded]
            commented = master.solution_cells + master.task_cells
            notebook.comments = [api.Comment(cell_id=cell.id) for cell in commented]
        self._db.add(submission)
        self._db.flush()
        return submission
