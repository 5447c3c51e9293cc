"""`dispatchlab grade`: leads a class's submissions through the stages, several at a time."""

import asyncio
import hashlib
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.utils import parse_utc

from dispatchlab.errors import InputError
from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.running import sandbox
from dispatchlab.running.launcher import Launcher
from dispatchlab_grader.course.assignments import Assignment, handouts_of, load_assignment
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.course.making import working_on
from dispatchlab_grader.course.releasing import release_what_changed
from dispatchlab_grader.gradebook.database import Gradebook
from dispatchlab_grader.gradebook.folders import keep_as_autograded, keep_as_submitted
from dispatchlab_grader.gradebook.records import Record, Records
from dispatchlab_grader.grader import Grader
from dispatchlab_grader.intake.files import list_files, list_stored
from dispatchlab_grader.intake.submissions import Intake, Submission
from dispatchlab_grader.outputs.reports import write_reports
from dispatchlab_grader.outputs.sheets import CanvasSheet, MoodleSheet, Row

ProgressBar = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


@dataclass
class Options:
    """How to grade.

    Attributes:
        jobs: How many submissions run at a time.
        cell_seconds: The time for a student's cell, in place of the assignment's own.
        sheets: The sheets to fill in, by the name that each is saved under.
    """

    progress_bar: ProgressBar
    jobs: int = 1
    cell_seconds: float | None = None
    is_isolated: bool = True
    sheets: Mapping[str, CanvasSheet | MoodleSheet] = field(default_factory=dict)


def grade_class(source: Path | None, course: Course, launcher: Launcher, options: Options) -> None:
    """Grade the work in `source`, or with None the work that the course holds already."""
    if source is None and not course.exists:
        raise InputError(f"There is no course in {course.folder}.")
    if source and source.resolve() == course.folder:
        raise InputError("The submissions and the course must be different folders.")
    files = list_files(source) if source else {}
    if source and not files:
        raise InputError(f"{source} is empty.")
    if not course.exists:
        print(f"Creating the course in {course.folder}.", flush=True)
    with working_on(course, list(installed_lessons())) as (gradebook, _):
        release_what_changed(course, gradebook)
        handouts = handouts_of(course)
        files = files or list_stored(course.config, list(handouts))
        files = {
            path: file
            for path, file in files.items()
            if path.suffix.lower() == ".ipynb" or course.config.copies(path.name)
        }
        intake = Intake(files, handouts, is_stored=source is None)
        excluded = course.config.directory.student_id_exclude.split(",")
        submissions = [each for each in intake.submissions() if each.student not in excluded]
        if source and not submissions:
            raise InputError(f"{source} holds no notebook.")
        batch = _Batch(course, gradebook, launcher, options, source)
        graded = batch.grade(submissions)
        _write_outputs(
            course, gradebook, batch.records, submissions, graded, intake.ignored, options
        )


class _Batch:
    """The grading of one command's submissions."""

    def __init__(
        self,
        course: Course,
        gradebook: Gradebook,
        launcher: Launcher,
        options: Options,
        source: Path | None,
    ) -> None:
        self._course = course
        self._gradebook = gradebook
        self._launcher = launcher
        self._options = options
        self._graders: dict[str, Grader] = {}
        submitted = course.config.root / course.config.directory.submitted_directory
        self._is_in_place = source is None or source.resolve().is_relative_to(submitted)
        self.records = Records(course.state / "records")

    def grade(self, submissions: Sequence[Submission]) -> int:
        """Grade each submission that has changed, and give their number."""
        options = self._options
        for name in sorted({each.assignment for each in submissions if each.notebooks}):
            assignment = load_assignment(
                self._course, self._gradebook, name, options.cell_seconds, options.is_isolated
            )
            self._graders[name] = Grader(assignment, self._launcher)
        self._forget_those_removed()
        changed = [each for each in submissions if not self._is_current(each)]
        names = {each.assignment for each in changed if each.notebooks}
        assignments = [self._graders[name].assignment for name in sorted(names)]
        _warn_of_gaps(self._course, assignments)
        self._launcher.warm_up([n.handout for each in assignments for n in each.notebooks.values()])
        if changed:
            with options.progress_bar("Grading", len(changed)) as show:
                asyncio.run(self._grade_all(changed, show))
        return len(changed)

    def _forget_those_removed(self) -> None:
        """Drop what the instructor has taken out of the gradebook, which must not stay as a 0."""
        graded = {(r.student, r.assignment) for r in self.records if r.status != "unreadable"}
        for key in graded - self._gradebook.standings().keys():
            self.records.remove(*key)

    def _is_current(self, submission: Submission) -> bool:
        record = self.records.get(submission.student, submission.assignment)
        if record is None or record.fingerprint != self._fingerprint(submission):
            return False
        if not submission.notebooks:
            return True
        folder = self._course.config.folder_of(
            "autograded", submission.assignment, submission.student
        )
        return all((folder / f"{name}.ipynb").exists() for name in submission.notebooks)

    def _fingerprint(self, submission: Submission) -> str:
        setting = (
            self._graders[submission.assignment].assignment.digest if submission.notebooks else ""
        )
        described = repr([submission.digest, submission.notes, setting])
        return hashlib.sha256(described.encode(errors="replace")).hexdigest()

    async def _grade_all(
        self, submissions: Sequence[Submission], show: Callable[[int], None]
    ) -> None:
        waiting, finished = iter(submissions), 0

        async def work() -> None:
            nonlocal finished
            for submission in waiting:
                record = await self._grade(submission)
                self._gradebook.store(record, _timestamp(submission))
                self.records.put(record)
                if submission.assignment:
                    self.records.remove(submission.student, "")
                finished += 1
                show(finished)

        await asyncio.gather(*(work() for _ in range(self._options.jobs)))

    async def _grade(self, submission: Submission) -> Record:
        key = submission.student, submission.assignment
        self.records.mark_as_stale(*key)
        if not submission.notebooks:
            return Record(*key, self._fingerprint(submission), "unreadable", submission.notes)
        try:
            graded = await self._graders[submission.assignment].grade(submission)
        except (InputError, OSError):
            raise
        except Exception as error:
            # With no fingerprint, it is tried again on the next run.
            label = next(iter(submission.notebooks.values())).label
            return Record(
                *key, "", "unreadable", [f"{label}: the grader failed on it, with {error!r:.300}."]
            )
        if not self._is_in_place:
            keep_as_submitted(self._course, submission)
        keep_as_autograded(self._course, submission, graded.autograded, graded.files)
        status = "flagged" if submission.needs_a_look else graded.status
        notes = [*graded.flags, *submission.notes, *graded.repairs]
        return Record(*key, self._fingerprint(submission), status, notes, graded.results)


def _warn_of_gaps(course: Course, assignments: Sequence[Assignment]) -> None:
    warnings = [
        f"{name} in nbgrader_config.py is not followed." for name in course.config.not_followed()
    ]
    if gaps := sandbox.gaps():
        warnings.append(f"on this machine a submission could {' and '.join(gaps)}.")
    for assignment in assignments:
        kernels = {notebook.other_kernel for notebook in assignment.notebooks.values()} - {""}
        if kernels or not assignment.is_isolated:
            where = f", in the kernel {' and '.join(sorted(kernels))}" if kernels else ""
            warnings.append(
                f"{assignment.name} runs without isolation{where}. A submission could read and "
                "write your files and use the network."
            )
    for warning in warnings if assignments else ():
        print(f"Warning: {warning}", file=sys.stderr)


def _timestamp(submission: Submission) -> str | None:
    file = submission.files.get("timestamp.txt")
    text = file.read().decode("utf-8-sig", "replace").strip() if file else ""
    try:
        return text if text and parse_utc(text) else None
    except (ValueError, OverflowError):
        return None


def _write_outputs(
    course: Course,
    gradebook: Gradebook,
    records: Records,
    submissions: Sequence[Submission],
    graded: int,
    ignored: list[str],
    options: Options,
) -> None:
    gradebook.apply_late_penalties({record.assignment for record in records})
    rows = write_reports(course, records, gradebook.standings(), gradebook.max_scores(), ignored)
    handed_in = {(submission.student, submission.assignment) for submission in submissions}
    rows = [row for row in rows if (row.student, row.lesson) in handed_in]
    _summarise(rows, graded)
    for name, sheet in options.sheets.items():
        for warning in sheet.fill(rows):
            print(f"Warning: {warning}")
        sheet.save(course.folder / name)
    written = ", ".join(["grades.csv", "report.html", *options.sheets])
    print(f"Wrote {written} and {course.config.directory.feedback_directory}/ in {course.folder}.")


def _summarise(rows: list[Row], graded: int) -> None:
    counts = sorted(Counter(row.status for row in rows).items())
    statuses = ", ".join(f"{count} {status}" for status, count in counts) or "nothing to grade"
    handed = "1 submission" if len(rows) == 1 else f"{len(rows)} submissions"
    print(f"{handed} ({len(rows) - graded} unchanged): {statuses}.")
    for row in rows:
        if row.status in ("flagged", "unreadable"):
            line = f"{row.student} {row.lesson} is {row.status}: {row.notes[:400]}"
            print("  " + "".join(letter if letter.isprintable() else " " for letter in line))
    if waiting := sum(row.is_waiting for row in rows):
        print(f"{waiting} waiting for a manual mark in Formgrader.")
