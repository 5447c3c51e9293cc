"""Makes the instructor's report. It is one file, since JupyterLab refuses a link to another."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

from dispatchlab_grader.gradebook.database import Standing
from dispatchlab_grader.outputs.feedback import pages_of
from dispatchlab_grader.outputs.history import history_of
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.pages import page
from dispatchlab_grader.outputs.queue import matters_of_marks, questions
from dispatchlab_grader.outputs.rows import Row
from dispatchlab_grader.outputs.similarity import SOLUTIONS, Match

BANDS = 10
MOST_MATCHES_SHOWN = 100


@dataclass
class LessonSummary:
    """The figures of one assignment over the class, by exercise."""

    name: str
    max_score: float
    totals: list[float] = field(default_factory=list)
    earned: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    possible: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    untried: Counter[str] = field(default_factory=Counter)
    broken: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, row: Row) -> None:
        self.totals.append(row.score or 0)
        for name, result in row.record.notebooks.items():
            standing = row.standings.get(name, Standing())
            where = f"{name}: " if len(row.standings) > 1 else ""
            for mark in result.marks:
                if mark.cell not in standing.waiting:
                    self.earned[where + mark.exercise] += standing.scores.get(mark.cell, 0)
                    self.possible[where + mark.exercise] += mark.max_score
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


def report(overview: Overview, matches: list[Match]) -> str:
    summaries: dict[str, LessonSummary] = {}
    theirs: dict[str, list[Row]] = defaultdict(list)
    for row in overview.rows.values():
        theirs[row.student].append(row)
        if row.score is not None:
            blank = LessonSummary(row.assignment, row.max_score or 0)
            summaries.setdefault(row.assignment, blank).add(row)
    missing = {
        name: [total.student.id for total in overview.totals if total.marks[name] == "missing"]
        for name in overview.counted
    }
    inside = f"{overview.office.course.folder}{os.sep}"
    ignored = overview.office.term.ignored
    return page(
        "report.html",
        title="Class report",
        overview=overview,
        anchors={student: f"student-{student.encode().hex()}" for student in overview.students},
        counts=Counter(row.status for row in overview.listed_rows),
        queue=[*questions(overview), *matters_of_marks(overview)],
        missing={name: students for name, students in missing.items() if students},
        lessons=[summaries[name] for name in sorted(summaries)],
        matches=matches,
        solutions=SOLUTIONS,
        most_shown=MOST_MATCHES_SHOWN,
        theirs=theirs,
        history_of=history_of,
        pages_of=lambda row: [
            str(p).removeprefix(inside) for p in pages_of(overview, row).values()
        ],
        ignored=[f"{source}/{label}" for source in sorted(ignored) for label in ignored[source]],
    )
