"""What a student has handed in for an assignment, and which of it counts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo


@dataclass
class Attempt:
    """One distinct thing that was handed in.

    Attributes:
        number: Higher for what reached the course later.
        sender: The key of the identity under which it came.
        students: Whose it is. Nobody's, while that is an open question.
        assignment: Empty when that cannot be told.
        source: The download and the file in it.
        batch: The number of that download.
        notebooks: The digest of each readable notebook, by its name in the course.
        damaged: The notebooks that were handed in, but cannot be read.
        files: The digest of each other file, by its path beside the notebooks.
        digest: A hash of all of those.
        essence: The same, less what changes when a notebook is only run or saved again.
        time: When it was handed in, if that is known. With no zone, it is in the course's.
        attachment: Canvas's id of the upload, which is higher for a later one.
        is_marked_late: Whether Canvas calls it late.
        secret: What nbgrader's exchange needs in order to return its feedback.
        needs_a_look: Whether one of the `notes` calls for the instructor.
        cell_seconds: The `--timeout` with which it is graded, at every regrade too.
        is_isolated: Likewise, for `--no-isolation`.
        is_migrated: Whether course format 1 graded it, which kept only its notebook.
        can_be_late: False if that format gave it no time. One learned since only orders it.
    """

    number: int
    sender: str
    students: list[str]
    assignment: str
    source: str
    batch: int = 0
    notebooks: dict[str, str] = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    digest: str = ""
    essence: str = ""
    time: datetime | None = None
    attachment: int | None = None
    is_marked_late: bool = False
    secret: str = ""
    notes: list[str] = field(default_factory=list)
    needs_a_look: bool = False
    cell_seconds: float | None = None
    is_isolated: bool = True
    is_migrated: bool = False
    can_be_late: bool = True

    @property
    def is_whole(self) -> bool:
        return bool(self.notebooks) and not self.damaged

    def time_in(self, zone: tzinfo) -> datetime | None:
        if self.time is None:
            return None
        return self.time.replace(tzinfo=self.time.tzinfo or zone).astimezone(UTC)


@dataclass
class Entry:
    """What the course knows of one student's work for one assignment, beside the attempts.

    Attributes:
        chosen: The number of the attempt that the instructor chose.
        stored: The number of the attempt whose marks are in the gradebook.
        stored_as: The fingerprint of those marks. Empty if they must be stored again.
        judged: For each cell that the instructor marked, a hash of that mark and of its answer.
        reviewed: The keys of the flags at which the instructor has looked.
        notices: Flags that come of no attempt.
    """

    chosen: int | None = None
    stored: int | None = None
    stored_as: str = ""
    judged: dict[str, tuple[str, str]] = field(default_factory=dict)
    reviewed: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def is_known_to_be_later(one: Attempt, other: Attempt, zone: tzinfo) -> bool:
    if one.attachment and other.attachment:
        return one.attachment > other.attachment
    first, second = one.time_in(zone), other.time_in(zone)
    return first is not None and second is not None and first > second


def latest(attempts: Sequence[Attempt], zone: tzinfo) -> Attempt:
    """Give the last to arrive of the attempts that no other is known to follow."""
    unfollowed = [
        attempt
        for attempt in attempts
        if not any(is_known_to_be_later(other, attempt, zone) for other in attempts)
    ]
    return max(unfollowed or attempts, key=lambda attempt: attempt.number)


def counting(attempts: Sequence[Attempt], entry: Entry, zone: tzinfo) -> Attempt | None:
    """Give the attempt that counts, or None if none can be read."""
    readable = [attempt for attempt in attempts if attempt.notebooks]
    if chosen := next((attempt for attempt in readable if attempt.number == entry.chosen), None):
        return chosen
    left = [attempt for attempt in readable if attempt.is_whole] or readable
    # Each bundle holds all of the earlier lessons again, and that must not make them late.
    earliest_of_the_same: Attempt | None = None
    while left:
        attempt = latest(left, zone)
        if earliest_of_the_same and attempt.essence != earliest_of_the_same.essence:
            break
        earliest_of_the_same = attempt
        left.remove(attempt)
    return earliest_of_the_same
