"""Writes every output, each as a function of the stored course."""

from collections.abc import Iterator, Sequence

from dispatchlab_grader.intake.sheets import Sheet
from dispatchlab_grader.outputs.canvas import fill_canvas
from dispatchlab_grader.outputs.feedback import write_feedback
from dispatchlab_grader.outputs.moodle import feedback_zip, fill_moodle, lessons_of
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.pages import write_if_changed
from dispatchlab_grader.outputs.report import report
from dispatchlab_grader.outputs.similarity import as_rows, matches
from dispatchlab_grader.outputs.tables import as_csv, as_text, number
from dispatchlab_grader.outputs.uploads import to_upload

_RELEASED_COLUMNS = ("student_id", "assignment", "score", "max_score", "status", "notes")
_MOODLE_FILES = ("moodle-upload.csv", "moodle-feedback.zip")


def write_outputs(overview: Overview) -> tuple[list[str], list[str]]:
    """Write all of them. Give the names of the files, and the warnings about the sheets."""
    course, term = overview.office.course, overview.office.term
    write_feedback(overview)
    files: dict[str, str | bytes] = {}
    similar = matches(overview)
    for name, table, opening in (
        ("grades.csv", _grades(overview), ",".join(_RELEASED_COLUMNS)),
        ("totals.csv", _totals(overview), "student_id,name,"),
        ("similarity.csv", as_rows(similar), "assignment,student_id,other,"),
    ):
        # A file that `nbgrader export` or the instructor wrote is set aside, and not lost.
        path = course.folder / name
        if path.exists() and not path.read_bytes().startswith(opening.encode()):
            course.overwrite(path, None)
        files[name] = as_csv([as_text(cell) for cell in row] for row in table)
    files["report.html"] = report(overview, similar)
    warnings = []
    if saved := term.sheets.get("canvas"):
        sheet = Sheet(term.path_of(saved.digest).read_bytes(), saved.name, "canvas")
        warnings += fill_canvas(sheet, overview)
        files["canvas-upload.csv"] = to_upload(sheet)
    if saved := term.sheets.get("moodle"):
        sheet = Sheet(term.path_of(saved.digest).read_bytes(), saved.name, "moodle")
        if lessons := lessons_of(sheet, saved, overview):
            warnings += fill_moodle(sheet, lessons, overview)
            contents = to_upload(sheet), feedback_zip(sheet, lessons, overview)
            files |= zip(_MOODLE_FILES, contents, strict=True)
        else:
            warnings.append(f"Say which lesson {saved.name} is for, with --moodle-lessons.")
            for name in _MOODLE_FILES:
                course.overwrite(course.folder / name, None)
    for name, content in files.items():
        write_if_changed(course.folder / name, content)
    return list(files), list(dict.fromkeys(warnings))


def _grades(overview: Overview) -> Iterator[Sequence[str]]:
    yield (*_RELEASED_COLUMNS, "name", "handed_in", "late_penalty")
    for row in overview.listed_rows:
        time = row.time and row.time.astimezone(overview.office.policy.zone)
        yield (
            row.student, row.assignment, number(row.score), number(row.max_score), row.status,
            row.notes, overview.students[row.student].name,
            time.isoformat(timespec="seconds") if time else "", number(row.penalty or None),
        )  # fmt: skip


def _totals(overview: Overview) -> Iterator[Sequence[str]]:
    yield ("student_id", "name", *overview.counted, "total")
    for total in overview.totals:
        marks = [*total.marks.values(), "" if total.total is None else total.total]
        cells = (mark if isinstance(mark, str) else number(round(mark, 2)) for mark in marks)
        yield (total.student.id, total.student.name, *cells)
