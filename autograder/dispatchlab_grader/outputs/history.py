"""A student's attempts, in the words that the report and `dispatchlab attempts` both use."""

from dataclasses import dataclass

from dispatchlab_grader.outputs.rows import Row
from dispatchlab_grader.outputs.tables import number
from dispatchlab_grader.term.attempts import Attempt


@dataclass
class Line:
    """One attempt, by its position among all of the student's."""

    position: int
    source: str
    when: str
    marks: str
    standing: str


def history_of(row: Row) -> list[Line]:
    return [
        Line(row.positions[a.number], a.source, _when(row, a), _marks(row, a), _standing(row, a))
        for a in row.attempts
    ]


def _when(row: Row, attempt: Attempt) -> str:
    zone = row.office.policy.zone
    if time := attempt.time_in(zone):
        return f"{time.astimezone(zone):%Y-%m-%d %H:%M %Z}"
    if attempt.attachment:
        return f"Canvas upload {attempt.attachment}{', LATE' if attempt.is_marked_late else ''}"
    return "time unknown"


def _marks(row: Row, attempt: Attempt) -> str:
    if not attempt.notebooks:
        return "unreadable"
    alike = (other for other in [row.counts, attempt, *row.attempts] if other)
    numbers = (other.number for other in alike if other.essence == attempt.essence)
    record = next(filter(None, map(row.office.term.record_of, numbers)), None)
    if record is None or not record.notebooks:
        return "not graded"
    most = sum(mark.max_score for result in record.notebooks.values() for mark in result.marks)
    return f"{number(record.score)} of {number(most)} automatic"


def _standing(row: Row, attempt: Attempt) -> str:
    if attempt is row.counts:
        return "counts, by your choice" if attempt.number == row.entry.chosen else "counts"
    is_alike = row.counts and attempt.essence == row.counts.essence
    return "the same answers" if is_alike else ""
