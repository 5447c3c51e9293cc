"""Writes each student's feedback, the instructor's report and `grades.csv`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dispatchlab.documents import write_atomically
from dispatchlab.transcript import Step
from dispatchlab.widgets.diagram import arrows
from dispatchlab.widgets.rendering import render
from dispatchlab_grader.gradebook import Standing
from dispatchlab_grader.records import Record
from dispatchlab_grader.sheets import Row, number, write_csv

COLUMNS = ("student_id", "assignment", "score", "max_score", "status", "notes")
BANDS = 10
_STEPS = TypeAdapter(list[Step])


@dataclass
class LessonSummary:
    name: str
    max_score: float
    totals: list[float] = field(default_factory=list)
    earned: Counter[str] = field(default_factory=Counter)
    possible: Counter[str] = field(default_factory=Counter)
    untried: Counter[str] = field(default_factory=Counter)
    broken: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, record: Record, standing: Standing) -> None:
        self.totals.append(standing.total)
        for mark in record.marks:
            if mark.cell not in standing.waiting:
                self.earned.update({mark.exercise: standing.scores.get(mark.cell, 0)})
                self.possible.update({mark.exercise: mark.max_score})
        self.untried.update({m.exercise for m in record.marks if not m.is_attempted})
        self.broken.update(
            sorted({(m.exercise, b["title"]) for m in record.marks for b in m.breaches})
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
    root: Path,
    records: Iterable[Record],
    standings: Mapping[tuple[str, str], Standing],
    max_scores: Mapping[str, float],
    ignored: list[str],
) -> list[Row]:
    rows: list[Row] = []
    summaries: dict[str, LessonSummary] = {}
    for record in records:
        standing = standings.get((record.student, record.lesson), Standing())
        row = _row(record, standing, max_scores.get(record.lesson))
        rows.append(row)
        if row.score is not None:
            blank = LessonSummary(record.lesson, row.max_score or 0)
            summaries.setdefault(record.lesson, blank).add(record, standing)
        if record.lesson:
            page = root / "feedback" / record.student / record.lesson / f"{record.lesson}.html"
            _write_if_changed(page, _feedback(record, standing, row))
    table = [
        (r.student, r.lesson, number(r.score), number(r.max_score), r.status, r.notes) for r in rows
    ]
    write_csv(root / "grades.csv", [COLUMNS, *table])
    counts: dict[str, int] = defaultdict(int, Counter(row.status for row in rows))
    lessons = [summaries[name] for name in sorted(summaries)]
    values = {"rows": rows, "lessons": lessons, "counts": counts, "ignored": ignored}
    _write_if_changed(root / "report.html", _page("report.html", title="Class report", **values))
    return rows


def _row(record: Record, standing: Standing, max_score: float | None) -> Row:
    notes, is_read = list(record.notes), record.status != "unreadable"
    if is_read:
        notes += [f"{cell} is waiting for a manual mark." for cell in standing.waiting]
        notes += [f"A late penalty of {standing.penalty:g} was taken."] if standing.penalty else []
    score = standing.total if is_read else None
    is_waiting = is_read and bool(standing.waiting)
    return Row(
        record.student, record.lesson, score, max_score, record.status, " ".join(notes), is_waiting
    )


def _feedback(record: Record, standing: Standing, row: Row) -> str:
    exercises = [(name, list(marks)) for name, marks in groupby(record.marks, lambda m: m.exercise)]
    title = f"{record.lesson}: feedback for {record.student}"
    values = {"record": record, "standing": standing, "row": row, "exercises": exercises}
    return _page("feedback.html", title=title, arrows=_arrows, **values)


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
