"""Writes each student's feedback, where `nbgrader release_feedback` will find all that it needs."""

import hashlib
import secrets
from collections import defaultdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dispatchlab.documents import write_atomically
from dispatchlab.running.fingerprint import folder_digest
from dispatchlab.transcript import Step
from dispatchlab.widgets.diagram import arrows
from dispatchlab_grader.gradebook.database import Standing
from dispatchlab_grader.gradebook.folders import companions
from dispatchlab_grader.intake.submissions import SECRET, TIMESTAMP
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.pages import page, write_if_changed
from dispatchlab_grader.outputs.rows import Row
from dispatchlab_grader.term.records import Mark, Result

_STEPS = TypeAdapter(list[Step])


def pages_of(overview: Overview, row: Row) -> dict[str, Path]:
    """Give the feedback page of each of an assignment's notebooks."""
    if row.assignment not in overview.max_scores or not row.attempts:
        return {}
    folder = overview.office.course.config.folder_of("feedback", row.assignment, row.student)
    return {name: folder / f"{name}.html" for name in overview.max_scores[row.assignment]}


def write_feedback(overview: Overview) -> None:
    """Write the pages that would differ. Making one costs far more than finding that out."""
    made, code = overview.office.term.pages, folder_digest(Path(__file__).parents[1])
    for row in overview.rows.values():
        name = overview.students[row.student].name
        secret = next((a.secret for a in [row.newest, *row.attempts[::-1]] if a and a.secret), "")
        shown = (code, name, secret, row.time, row.record.fingerprint, row.standings, row.max_score)
        inputs = ascii([*shown, row.notes_for_the_student])
        for notebook, path in pages_of(overview, row).items():
            key = f"{row.student}/{row.assignment}/{notebook}"
            if made.get(key) != _stamp(path, inputs):
                write_if_changed(path, _feedback(overview, row, notebook))
                _write_companions(path.parent, row, secret)
                made[key] = _stamp(path, inputs)


def _stamp(path: Path, inputs: str) -> str:
    written = path.stat().st_mtime_ns if path.exists() else None
    return hashlib.sha256(f"{written} {inputs}".encode()).hexdigest()


def _write_companions(folder: Path, row: Row, secret: str) -> None:
    """Without both files, `release_feedback` stops at this student and leaves out the rest."""
    write_if_changed(folder / TIMESTAMP, companions(row.time, "").get(TIMESTAMP, b"").decode())
    if secret or not (folder / SECRET).exists():
        write_atomically(folder / SECRET, secret or secrets.token_hex(32))


def _feedback(overview: Overview, row: Row, notebook: str) -> str:
    result = row.record.notebooks.get(notebook, Result())
    standing, most = row.standings.get(notebook, Standing()), overview.max_scores[row.assignment]
    exercises: dict[str, list[Mark]] = defaultdict(list)
    for mark in result.marks:
        exercises[mark.exercise].append(mark)
    exercises |= {cell: [] for cell in standing.comments if cell not in exercises}
    subject = row.assignment if len(most) == 1 else f"{row.assignment}, {notebook}"
    name = overview.students[row.student].name
    return page(
        "feedback.html",
        title=f"{subject}: feedback for {f'{name} ({row.student})' if name else row.student}",
        arrows=_arrows,
        result=result,
        standing=standing,
        row=row,
        exercises=exercises,
        notebook_max=most[notebook] if len(most) > 1 else None,
    )


def _arrows(steps: list[Any]) -> list[Any]:
    try:
        return arrows(_STEPS.validate_python(steps))
    except ValidationError:
        return []
