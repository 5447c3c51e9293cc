"""The whole term as it stands: a row for each piece of work, and each student's total."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from dispatchlab_grader.gradebook.database import Standing
from dispatchlab_grader.gradebook.dates import Dates
from dispatchlab_grader.office import Office
from dispatchlab_grader.outputs.rows import Flag, Row
from dispatchlab_grader.term.attempts import Attempt, latest
from dispatchlab_grader.term.identity import Student


@dataclass
class Total:
    """One student's row of `totals.csv`.

    Attributes:
        marks: For each assignment that counts, a percentage or the word for why there is none.
        total: None while any of their work is unsettled, or if nothing counts for them.
    """

    student: Student
    marks: dict[str, float | str]
    total: float | None


class Overview:
    """All that the outputs show. It is made from the stored course alone.

    Attributes:
        rows: By student and assignment.
        attempts: Each student's, in the order in which they came.
        unclaimed: By each student who might have sent them, the attempts that are nobody's yet.
    """

    def __init__(
        self, office: Office, standings: dict[tuple[str, str], dict[str, Standing]], dates: Dates
    ) -> None:
        self.office = office
        self.dates = dates
        self.max_scores = office.gradebook.max_scores()
        self.students = dict(sorted(office.term.students.items()))
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)
        self.unclaimed: dict[str, list[Attempt]] = defaultdict(list)
        for attempt in office.term.attempts.values():
            for student in attempt.students:
                self.attempts[student].append(attempt)
            if not attempt.students and (sender := office.term.senders[attempt.sender]).is_open:
                for student in sender.candidates:
                    self.unclaimed[student].append(attempt)
        work = office.term.work()
        pairs = sorted(pair for pair in {*work, *standings} if pair[0] in self.students)
        self.rows = {p: self._row(*p, work.get(p, []), standings.get(p, {})) for p in pairs}

    def _row(
        self, student: str, name: str, attempts: list[Attempt], standings: dict[str, Standing]
    ) -> Row:
        positions = {a.number: place for place, a in enumerate(self.attempts[student], start=1)}
        most = sum(self.max_scores[name].values()) if name in self.max_scores else None
        time, late = self.dates.handed_in.get((student, name)), self.dates.late.get((student, name))
        row = Row(self.office, student, name, attempts, positions, standings, most, time, late)
        for other in self.unclaimed[student]:
            if other.assignment == name:
                text = f"{other.source} may be theirs too, and waits for you to say."
                row.maybes.append(Flag(f"unclaimed {other.number}", text))
        reviewed = self.office.term.entry(student, "").reviewed
        for other in self.attempts[student] if name and attempts else ():
            is_open = not other.assignment and f"unreadable {other.number}" not in reviewed
            if is_open and latest([*attempts, other], self.office.policy.zone) is other:
                text = f"A later file, which may be for this, cannot be read. {other.notes[0]}"
                row.maybes.append(Flag(f"unreadable {other.number}", text, is_public=True))
        return row

    @cached_property
    def listed_rows(self) -> list[Row]:
        """The rows of `grades.csv`. A file of no known lesson has none if sound work came since."""

        def is_overtaken(broken: Attempt, student: str) -> bool:
            sound = [attempt for attempt in self.attempts[student] if attempt.notebooks]
            came_with_it = any(attempt.batch == broken.batch for attempt in sound)
            return came_with_it or latest([*sound, broken], self.office.policy.zone) is not broken

        return [
            row
            for row in self.rows.values()
            if row.assignment or not (row.newest and is_overtaken(row.newest, row.student))
        ]

    @cached_property
    def counted(self) -> list[str]:
        """The assignments that count: those past their date, or with none, those handed in."""
        now, handed_in = datetime.now(UTC), {assignment for _, assignment in self.rows}
        return [
            name
            for name, most in sorted(self.max_scores.items())
            if (name in self.office.handouts or name in handed_in) and any(most.values())
            if (self.dates.due[name] < now if name in self.dates.due else name in handed_in)
        ]

    @cached_property
    def totals(self) -> list[Total]:
        return [self._total(student) for student in self.students.values()]

    def _total(self, student: Student) -> Total:
        marks = {name: self._mark(student.id, name) for name in self.counted}
        percentages = {
            name: 0 if isinstance(mark, str) else mark
            for name, mark in marks.items()
            if mark not in ("excused", "extended")
        }
        weights = {name: self.office.policy.weight(name) for name in percentages}
        is_unsettled = any(marks[n] in ("unreadable", "unsettled") for n in weights if weights[n])
        if is_unsettled or not any(weights.values()):
            return Total(student, marks, None)
        mean = sum(percentages[name] * weights[name] for name in weights) / sum(weights.values())
        return Total(student, marks, min(mean, 100))

    def _mark(self, student: str, name: str) -> float | str:
        row, unplaced = self.rows.get((student, name)), self.rows.get((student, ""))
        if self.office.policy.is_excused(student, name):
            return "excused"
        if row and row.holds_up_the_total:
            return "unreadable"
        if row and row.score is not None and row.max_score:
            return 100 * row.score / row.max_score
        if any(attempt.assignment in (name, "") for attempt in self.unclaimed[student]):
            return "unsettled"
        if unplaced and unplaced.holds_up_the_total:
            return "unreadable"
        due = self.dates.due.get(name)
        extension = self.office.policy.extension(student, name, due)
        if due and extension and due + extension > datetime.now(UTC):
            return "extended"
        return "missing"
