"""Writes each student's feedback, the instructor's report and `grades.csv`."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dispatchlab.documents import write_atomically
from dispatchlab.transcript import Step
from dispatchlab.widgets.diagram import arrows
from dispatchlab.widgets.rendering import render
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.gradebook.database import Standing
from dispatchlab_grader.gradebook.records import Mark, Record, Result
from dispatchlab_grader.outputs.sheets import Row, number, write_csv

COLUMNS = ("student_id", "assignment", "score", "max_score", "status", "notes")
BANDS = 10
_STEPS = TypeAdapter(list[Step])


@dataclass
class LessonSummary:
    """The figures of one assignment over the class, by exercise."""

    name: str
    max_score: float
    totals: list[float] = field(default_factory=list)
    earned: Counter[str] = field(default_factory=Counter)
    possible: Counter[str] = field(default_factory=Counter)
    untried: Counter[str] = field(default_factory=Counter)
    broken: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, record: Record, standings: Mapping[str, Standing]) -> None:
        self.totals.append(sum(standing.total for standing in standings.values()))
        for name, result in record.notebooks.items():
            standing = standings.get(name, Standing())
            where = f"{name}: " if len(standings) > 1 else ""
            for mark in result.marks:
                if mark.cell not in standing.waiting:
                    self.earned.update({where + mark.exercise: standing.scores.get(mark.cell, 0)})
                    self.possible.update({where + mark.exercise: mark.max_score})
            marks = result.marks
            self.untried.update({where + m.exercise for m in marks if not m.is_attempted})
            self.broken.update(
                sorted({(where + m.exercise, b["title"]) for m in marks for b in m.breaches})
            )

    @property
    def median(self) -> float:
        return median(self.totals)

    @property
    def spread(self) -> list[int]:
        bands = Counter(min(int(BANDS * t / (self.max_score or 1)), BANDS - 1) for t in self.totals)
        return [bands[band] for band in range(BANDS)]

    @property
    def hardest(self) -> list[tuple[str, float]]:
        shares = {name: self.earned[name] / most for name, most in self.possible.items() if most}
        return sorted(shares.items(), key=lambda item: item[1])


def write_reports(
    course: Course,
    records: Iterable[Record],
    standings: Mapping[tuple[str, str], Mapping[str, Standing]],
    max_scores: Mapping[str, Mapping[str, float]],
    ignored: list[str],
) -> list[Row]:
    rows: list[Row] = []
    summaries: dict[str, LessonSummary] = {}
    links: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for record in records:
        key = record.student, record.assignment
        theirs, most = standings.get(key, {}), max_scores.get(record.assignment, {})
        row = _row(record, theirs, sum(most.values()) if most else None)
        rows.append(row)
        if row.score is not None:
            blank = LessonSummary(record.assignment, row.max_score or 0)
            summaries.setdefault(record.assignment, blank).add(record, theirs)
        for name in most:
            page = (
                course.config.folder_of("feedback", record.assignment, record.student)
                / f"{name}.html"
            )
            _write_if_changed(
                page, _feedback(record, name, theirs.get(name, Standing()), row, most)
            )
            links[key][name] = Path(os.path.relpath(page, course.folder)).as_posix()
    table = [
        (r.student, r.lesson, number(r.score), number(r.max_score), r.status, r.notes) for r in rows
    ]
    _keep_if_not_ours(course, course.folder / "grades.csv")
    write_csv(course.folder / "grades.csv", [COLUMNS, *table])
    counts: dict[str, int] = defaultdict(int, Counter(row.status for row in rows))
    lessons = [summaries[name] for name in sorted(summaries)]
    values = {
        "rows": rows,
        "lessons": lessons,
        "counts": counts,
        "ignored": ignored,
        "links": links,
    }
    _write_if_changed(
        course.folder / "report.html", _page("report.html", title="Class report", **values)
    )
    return rows


def _keep_if_not_ours(course: Course, path: Path) -> None:
    """Set aside a `grades.csv` that `nbgrader export` or the instructor wrote."""
    if path.exists() and not path.read_bytes().startswith(",".join(COLUMNS).encode()):
        course.overwrite(path, None)


def _row(record: Record, standings: Mapping[str, Standing], max_score: float | None) -> Row:
    if record.status == "unreadable":
        return Row(
            record.student,
            record.assignment,
            None,
            max_score,
            record.status,
            " ".join(record.notes),
        )
    notes = list(record.notes)
    for name, standing in standings.items():
        where = f"{name}: " if len(standings) > 1 else ""
        notes += [f"{where}{cell} is waiting for a manual mark." for cell in standing.waiting]
    if penalty := sum(standing.penalty for standing in standings.values()):
        notes.append(f"A late penalty of {penalty:g} was taken.")
    score = sum(standing.total for standing in standings.values())
    is_waiting = any(standing.waiting for standing in standings.values())
    return Row(
        record.student,
        record.assignment,
        score,
        max_score,
        record.status,
        " ".join(notes),
        is_waiting,
    )


def _feedback(
    record: Record, name: str, standing: Standing, row: Row, most: Mapping[str, float]
) -> str:
    result = record.notebooks.get(name, Result())
    exercises: dict[str, list[Mark]] = defaultdict(list)
    for mark in result.marks:
        exercises[mark.exercise].append(mark)
    exercises |= {cell: [] for cell in standing.comments if cell not in exercises}
    subject = record.assignment if len(most) == 1 else f"{record.assignment}, {name}"
    return _page(
        "feedback.html",
        title=f"{subject}: feedback for {record.student}",
        arrows=_arrows,
        result=result,
        standing=standing,
        row=row,
        exercises=exercises,
        notebook_max=most[name] if len(most) > 1 else None,
    )


def _arrows(steps: list[Any]) -> list[Any]:
    try:
        return arrows(_STEPS.validate_python(steps))
    except ValidationError:
        return []


def _page(template: str, **values: Any) -> str:
    return render(template, package="dispatchlab_grader", number=number, **values)


def _write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_bytes() != text.encode():
        write_atomically(path, text)
