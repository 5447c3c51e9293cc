"""`dispatchlab grade`, from a folder of submissions to marks, feedback and sheets."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing
from pathlib import Path

from dispatchlab.errors import InputError
from dispatchlab.lessons.cells import metadata_of
from dispatchlab_grader.course import Course
from dispatchlab_grader.grading import Grading
from dispatchlab_grader.intake import Intake, list_files
from dispatchlab_grader.kernels import sandbox
from dispatchlab_grader.sheets import CanvasSheet, MoodleSheet

ProgressBar = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


def grade_class(
    source: Path,
    course: Course,
    jobs: int,
    cell_seconds: float,
    sheets: Mapping[str, CanvasSheet | MoodleSheet],
    progress_bar: ProgressBar,
) -> None:
    if source.resolve() == course.root:
        raise InputError("The submissions and the course must be different folders.")
    files = list_files(source)
    if not files:
        raise InputError(f"{source} is empty.")
    if gaps := sandbox.gaps():
        print(f"Warning: on this machine a submission could {' and '.join(gaps)}.", file=sys.stderr)
    with course.locked():
        if not course.exists:
            print(f"Creating the course in {course.root}.", flush=True)
            course.create()
        course.release_changed_lessons()
        grading = Grading(course, source, cell_seconds)
        intake = Intake(files, {name: lesson.release for name, lesson in grading.lessons.items()})
        submissions = intake.submissions()
        if not submissions:
            raise InputError(f"{source} holds no notebook.")
        grading.forget_those_removed()
        if changed := grading.changed(submissions):
            with progress_bar("Grading", len(changed)) as done:
                grading.run(changed, jobs, done)
        handed_in = {(submission.student, submission.lesson) for submission in submissions}
        _report(grading, intake.ignored, handed_in, len(changed), sheets)


def _report(
    grading: Grading,
    ignored: list[str],
    handed_in: set[tuple[str, str]],
    graded: int,
    sheets: Mapping[str, CanvasSheet | MoodleSheet],
) -> None:
    from dispatchlab_grader.gradebook import Gradebook
    from dispatchlab_grader.reporting import write_reports

    root = grading.course.root
    with closing(Gradebook(grading.course)) as gradebook:
        gradebook.apply_late_penalties()
        standings = gradebook.standings()
    max_scores = {
        name: sum(
            float(metadata_of(c, "nbgrader").get("points", 0)) for c in lesson.source["cells"]
        )
        for name, lesson in grading.lessons.items()
    }
    rows = write_reports(root, grading.records, standings, max_scores, ignored)
    rows = [row for row in rows if (row.student, row.lesson) in handed_in]
    statuses = ", ".join(f"{n} {s}" for s, n in sorted(Counter(r.status for r in rows).items()))
    handed = "1 submission" if len(rows) == 1 else f"{len(rows)} submissions"
    print(f"{handed} ({len(rows) - graded} unchanged): {statuses}.")
    for row in rows:
        if row.status in ("flagged", "unreadable"):
            print(f"  {row.student} {row.lesson} is {row.status}: {_printable(row.notes)}")
    if waiting := sum(row.is_waiting for row in rows):
        print(f"{waiting} waiting for a manual mark in Formgrader.")
    for name, sheet in sheets.items():
        for warning in sheet.fill(rows):
            print(f"Warning: {warning}")
        sheet.save(root / name)
    print(f"Wrote {', '.join(['grades.csv', 'report.html', *sheets])} and feedback/ in {root}.")


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text[:400])
