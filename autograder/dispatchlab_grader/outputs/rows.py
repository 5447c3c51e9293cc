"""Where one student stands in one assignment, which is a row of `grades.csv`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from dispatchlab_grader.gradebook.database import Standing
from dispatchlab_grader.gradebook.dates import days_begun
from dispatchlab_grader.gradebook.manual import outdated_marks
from dispatchlab_grader.office import Office
from dispatchlab_grader.term.attempts import Attempt, counting, latest
from dispatchlab_grader.term.records import Record


@dataclass
class Flag:
    """Something for the instructor to look at.

    Attributes:
        key: The same for as long as it is the same matter, so that one look settles it.
        is_public: Whether the student is told too.
    """

    key: str
    text: str
    is_public: bool = False


@dataclass
class Row:
    """One student's work for one assignment.

    Attributes:
        attempts: Theirs for this assignment, in the order in which they came.
        positions: By its number, the place of each attempt among all of theirs, from 1.
        standings: The gradebook's marks, by notebook. With none, the work is unreadable.
        maybes: Unreadable or unclaimed work that may be a resubmission of this.
    """

    office: Office
    student: str
    assignment: str
    attempts: list[Attempt]
    positions: Mapping[int, int]
    standings: Mapping[str, Standing]
    max_score: float | None
    time: datetime | None = None
    late: timedelta | None = None
    maybes: list[Flag] = field(default_factory=list)

    def __post_init__(self) -> None:
        term, self._zone = self.office.term, self.office.policy.zone
        self.entry = term.entry(self.student, self.assignment)
        self.counts = counting(self.attempts, self.entry, self._zone)
        self.newest = latest(self.attempts, self._zone) if self.attempts else None
        self.record = term.record_of(self.entry.stored) or Record()
        self.is_excused = self.office.policy.is_excused(self.student, self.assignment)
        self.penalty = sum(standing.penalty for standing in self.standings.values())
        totals = [standing.total for standing in self.standings.values()]
        self.score = sum(totals) if totals else None

    @cached_property
    def flags(self) -> list[Flag]:
        """The flags at which the instructor has not yet looked."""
        return [flag for flag in self._all_flags if flag.key not in self.entry.reviewed]

    @property
    def status(self) -> str:
        if self.score is None:
            return "unreadable"
        if self.flags:
            return "flagged"
        return "repaired" if self.record.repairs else "graded"

    @property
    def holds_up_the_total(self) -> bool:
        """Whether all or part of it could not be read, and the instructor has not settled that."""
        has_a_gap = self.score is None or bool(self.counts and self.counts.damaged)
        return has_a_gap and bool(self.flags)

    @property
    def waiting(self) -> list[str]:
        return [
            f"{name}: {cell}" if len(self.standings) > 1 else cell
            for name, standing in self.standings.items()
            for cell in standing.waiting
        ]

    @cached_property
    def notes(self) -> str:
        flags = self._all_flags if self.score is None else self.flags
        return " ".join(dict.fromkeys([*(flag.text for flag in flags), *self._remarks()]))

    @property
    def notes_for_the_student(self) -> str:
        """A flag may quote an error that a hidden test caused, so most are left out."""
        public = (flag.text for flag in self._all_flags if flag.is_public)
        return " ".join(dict.fromkeys([*public, *self._remarks()]))

    def called(self, attempt: Attempt) -> str:
        return f"attempt {self.positions[attempt.number]} ({attempt.source})"

    @cached_property
    def _all_flags(self) -> list[Flag]:
        return [*self._of_the_attempts(), *self._of_the_marks(), *self.maybes]

    def _of_the_attempts(self) -> Iterator[Flag]:
        counts, newest = self.counts, self.newest
        if newest and counts is None:
            yield Flag(f"unreadable {newest.number}", " ".join(newest.notes), is_public=True)
        elif counts and counts.number == self.entry.chosen:
            for other in (other for other in self.attempts if other.essence != counts.essence):
                text = f"You chose {self.called(counts)}, and {self.called(other)} came since."
                yield Flag(f"arrived {other.number}", text)
        elif newest and counts and not newest.is_whole and newest.essence != counts.essence:
            why = " ".join(newest.notes)
            text = f"The newest attempt cannot be read, so the earlier mark stands. {why}"
            yield Flag(f"unreadable {newest.number}", text, is_public=True)
        if counts and counts.number != self.entry.stored:
            failed = self.office.term.record_of(counts.number) or Record()
            why = " ".join(failed.flags) or f"{self.assignment} is no longer in the course."
            yield Flag(f"failed {counts.number}", why)
        if counts and counts.needs_a_look:
            yield Flag(f"files {counts.number}", " ".join(counts.notes), is_public=True)

    def _of_the_marks(self) -> Iterator[Flag]:
        for text in [*self.record.flags, *self.entry.notices]:
            yield Flag(f"{self.entry.stored} {text}", text)
        if self.counts and self.record.notebooks:
            essence = self.counts.essence
            for cell, answer in outdated_marks(self.entry, self.standings, self.record, essence):
                text = f"Your manual mark or comment for {cell} is from before its answer changed."
                yield Flag(f"manual {cell} {answer}", text)
        for name, standing in self.standings.items():
            marks = self.record.notebooks[name].marks if name in self.record.notebooks else []
            for mark in (mark for mark in marks if mark.cell in standing.manual):
                if (given := standing.manual[mark.cell]) > mark.max_score:
                    text = f"{mark.cell} has {given:g} by hand, out of {mark.max_score:g}."
                    yield Flag(text, text)

    def _remarks(self) -> Iterator[str]:
        if counts := self.counts:
            yield from counts.notes
            rivals = (a for a in self.attempts if a.batch == counts.batch and a.notebooks)
            if others := [a.source for a in rivals if a.essence != counts.essence]:
                yield (
                    f"{len(others) + 1} versions were handed in: {counts.source} was graded, not "
                    f"{', '.join(others)} (the latest, or else the most complete)."
                )
            if len(counts.students) > 1:
                yield "It was handed in for a group."
        yield from self.record.repairs
        yield from (f"{cell} is waiting for a manual mark." for cell in self.waiting)
        if self.late:
            days = days_begun(self.late)
            yield f"It is {days} day{'' if days == 1 else 's'} late."
        elif counts and counts.is_marked_late:
            yield "Canvas marks it LATE. Nothing was taken off here: Canvas has its own policy."
        if self.penalty:
            yield f"A late penalty of {self.penalty:g} was taken."
        if self.is_excused:
            yield "It is excused, and left out of the total."
