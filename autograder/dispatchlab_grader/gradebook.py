"""Writes automatic marks to nbgrader's gradebook, and reads them back with the manual ones."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from nbgrader import api
from nbgrader.utils import parse_utc

from dispatchlab_grader.course import Course
from dispatchlab_grader.records import Record


@dataclass
class Standing:
    """One submission's marks as they stand, by grade cell."""

    scores: dict[str, float] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)
    manual: list[str] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)
    penalty: float = 0

    @property
    def total(self) -> float:
        return max(0, sum(self.scores.values()) - self.penalty)


class Gradebook:
    def __init__(self, course: Course) -> None:
        self._course = course
        course_id = course.config.CourseDirectory.get("course_id", "")
        self._book = api.Gradebook(course.db_url, course_id or "default_course")
        self._db = self._book.db
        self._cells: dict[str, dict[str, str]] = {}

    def close(self) -> None:
        self._book.close()

    def store(self, record: Record, timestamp: str | None) -> None:
        """In one transaction. Manual marks, comments and extensions stay as they are."""
        submission = self._submission(record)
        if submission is None:
            return
        submission.timestamp = parse_utc(timestamp) if timestamp else submission.timestamp
        scores = {mark.cell: mark.score for mark in record.marks}
        for notebook in submission.notebooks:
            notebook.flagged = notebook.flagged or record.status in ("flagged", "unreadable")
            names = self._cell_names(notebook.notebook_id)
            for grade in notebook.grades:
                grade.auto_score = scores.get(names[grade.cell_id])
                grade.needs_manual_grade = grade.auto_score is None and grade.manual_score is None
            for comment in notebook.comments:
                is_answered = names[comment.cell_id] in record.answers
                comment.auto_comment = None if is_answered else "No response."
        self._db.commit()

    def apply_late_penalties(self) -> None:
        from nbgrader.plugins import LateSubmissionPlugin

        config = self._course.config
        plugin_class = config.AssignLatePenalties.get("plugin_class", LateSubmissionPlugin)
        if isinstance(plugin_class, str):
            from traitlets.utils.importstring import import_item

            plugin_class = import_item(plugin_class)
        plugin = plugin_class(config=config)
        dated = api.SubmittedAssignment.timestamp.isnot(None)
        for submission in self._db.query(api.SubmittedAssignment).filter(dated):
            late = submission.total_seconds_late
            for notebook in submission.notebooks:
                penalty = None
                if late > 0:
                    penalty = plugin.late_submission_penalty(
                        submission.student_id, notebook.score, late
                    )
                notebook.late_submission_penalty = penalty and min(max(penalty, 0), notebook.score)
        self._db.commit()

    def standings(self) -> dict[tuple[str, str], Standing]:
        """By student and lesson."""
        notebooks = (
            self._db.query(
                api.SubmittedNotebook.id, api.SubmittedAssignment.student_id, api.Assignment.name,
                api.SubmittedNotebook.late_submission_penalty,
            )
            .select_from(api.SubmittedNotebook).join(api.SubmittedAssignment).join(api.Assignment)
        ).all()  # fmt: skip
        names = dict(self._db.query(api.BaseCell.id, api.BaseCell.name).all())
        by_id: dict[str, Standing] = defaultdict(Standing)
        grade, comment = api.Grade, api.Comment
        columns = (grade.notebook_id, grade.cell_id, grade.auto_score, grade.manual_score)
        for notebook, cell, auto, manual, extra in self._db.query(*columns, grade.extra_credit):
            standing, given = by_id[notebook], auto if manual is None else manual
            standing.scores[names[cell]] = (given or 0) + (extra or 0)
            standing.waiting += [names[cell]] * (given is None)
            standing.manual += [names[cell]] * (manual is not None)
        remarks = self._db.query(comment.notebook_id, comment.cell_id, comment.manual_comment)
        for notebook, cell, text in remarks.filter(comment.manual_comment.isnot(None)):
            by_id[notebook].comments[names[cell]] = text
        for notebook, _, _, penalty in notebooks:
            by_id[notebook].penalty = penalty or 0
        return {(student, lesson): by_id[notebook] for notebook, student, lesson, _ in notebooks}

    def _cell_names(self, notebook_id: str) -> dict[str, str]:
        if notebook_id not in self._cells:
            cells = self._db.query(api.BaseCell.id, api.BaseCell.name)
            self._cells[notebook_id] = dict(cells.filter_by(notebook_id=notebook_id).all())
        return self._cells[notebook_id]

    def _submission(self, record: Record) -> Any:
        """An unreadable file gets no new entry, since nbgrader would export that as a 0."""
        if not record.lesson:
            return None
        assignment = self._book.find_assignment(record.lesson)
        found = self._db.query(api.SubmittedAssignment).filter_by(
            assignment_id=assignment.id, student_id=record.student
        )
        if (submission := found.first()) is not None or record.status == "unreadable":
            return submission
        if self._db.query(api.Student.id).filter_by(id=record.student).first() is None:
            self._db.add(api.Student(id=record.student))
        submission = api.SubmittedAssignment(assignment_id=assignment.id, student_id=record.student)
        for master in assignment.notebooks:
            notebook = api.SubmittedNotebook(notebook_id=master.id, assignment=submission)
            notebook.grades = [
                api.Grade(cell_id=c.id) for c in master.grade_cells + master.task_cells
            ]
            commented = master.solution_cells + master.task_cells
            notebook.comments = [api.Comment(cell_id=cell.id) for cell in commented]
        self._db.add(submission)
        return submission
