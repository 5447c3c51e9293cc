"""The term as it is stored: `term.db`, and each handed-in file under its hash."""

import contextlib
import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab_grader.term.attempts import Attempt, Entry
from dispatchlab_grader.term.identity import Sender, Student
from dispatchlab_grader.term.records import Record
from dispatchlab_grader.term.tables import Table


@dataclass
class SubmittedFolder:
    """One student's folder for one assignment in `submitted`, as it was last seen.

    Attributes:
        stamp: A hash of its files' names, sizes and times. Empty while we are writing them.
        content: A hash of what they hold, which a copy of the course has too.
        digests: Those of the attempts that it holds.
    """

    stamp: str = ""
    content: str = ""
    digests: list[str] = field(default_factory=list)


@dataclass
class Group:
    """A Moodle group, as the last worksheet had it.

    Attributes:
        rows: The keys of its members' rows.
        lessons: Those for which it is known to have had these members. None until its first work.
    """

    rows: list[str]
    lessons: list[str] | None = None


@dataclass
class SavedSheet:
    """A sheet that the instructor gave, which is filled in anew by every command.

    Attributes:
        stated: The assignments that the instructor said it is for.
        came_with: The assignments of the download that it came with.
    """

    name: str
    digest: str
    stated: list[str] = field(default_factory=list)
    came_with: list[str] = field(default_factory=list)


@dataclass
class WrittenThrough:
    """A date that `course.toml` put in the gradebook, and what stood there before, in seconds."""

    ours: float
    before: float | None


class Term:
    """An open term. Nothing is kept until `commit`.

    Attributes:
        records: By the attempt's number.
        entries: By `pair_key`, as `folders` are.
        merges: Students who turned out to be another or nobody, but are still in the gradebook.
        groups: By the key of each one's name.
        ignored: The files that were no student's work, by the download's name.
        pages: A hash of all that each feedback page was made from.
        gradebook_ids: nbgrader's id of each assignment, by which a new gradebook is known.
    """

    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self._database = database
        self._files = folder / "files"
        self._counters = Table(database, "counters", int)
        self.students = Table(database, "students", Student)
        self.senders = Table(database, "senders", Sender)
        self.attempts = Table(database, "attempts", Attempt)
        self.records = Table(database, "records", Record)
        self.entries = Table(database, "entries", Entry)
        self.merges = Table(database, "merges", str)
        self.groups = Table(database, "student_groups", Group)
        self.folders = Table(database, "folders", SubmittedFolder)
        self.sheets = Table(database, "sheets", SavedSheet)
        self.dates = Table(database, "dates", WrittenThrough)
        self.ignored = Table(database, "ignored", list[str])
        self.pages = Table(database, "pages", str)
        self.gradebook_ids = Table(database, "gradebook_ids", str)

    def commit(self) -> None:
        self._database.commit()

    def next_number(self, counter: str) -> int:
        self._counters[counter] = self._counters.get(counter, 0) + 1
        return self._counters[counter]

    def keep(self, content: bytes) -> str:
        """Store a file, and give the digest by which it is read."""
        digest = hashlib.sha256(content).hexdigest()
        if not self.path_of(digest).exists():
            write_atomically(self.path_of(digest), content)
        return digest

    def path_of(self, digest: str) -> Path:
        return self._files / digest[:2] / digest

    def entry(self, student: str, assignment: str) -> Entry:
        return self.entries.get(pair_key(student, assignment)) or Entry()

    def record_of(self, number: int | None) -> Record | None:
        return self.records.get(str(number))

    def save(self, attempt: Attempt) -> None:
        self.attempts[str(attempt.number)] = attempt

    def disown(self, attempt: Attempt, student: str) -> None:
        """Take an attempt from a student, and forget it if it is nobody else's."""
        attempt.students.remove(student)
        self.save(attempt)
        if not attempt.students:
            del self.attempts[str(attempt.number)]
            self.records.pop(str(attempt.number), None)

    def work(self) -> dict[tuple[str, str], list[Attempt]]:
        """Give the attempts by student and assignment, in the order in which they came."""
        found = defaultdict(list)
        for attempt in self.attempts.values():
            for student in attempt.students:
                found[student, attempt.assignment].append(attempt)
        return dict(sorted(found.items()))


def pair_key(student: str, assignment: str) -> str:
    return f"{student}/{assignment}"


@contextlib.contextmanager
def open_term(folder: Path) -> Iterator[Term]:
    """Open the term that is kept in a course's own state folder."""
    path = folder / "term.db"
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            # Emptying the journal after each submission costs less than deleting it.
            database.execute("pragma journal_mode = truncate")
            yield Term(database, folder)
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. Put that right, and run this again.") from error
