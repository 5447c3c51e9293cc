"""What the grader remembers of each submission, for its feedback and to grade it only once."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from dispatchlab.documents import write_atomically
from dispatchlab.transcript import JsonObject

Status = Literal["graded", "repaired", "flagged", "unreadable"]


@dataclass
class Mark:
    """The automatic mark of one grade cell, and the reasons for it.

    Attributes:
        exercise: The answer cell that it judges.
        score: None while it waits for the instructor.
        breaches: The `title` and the `message` of each thing that went wrong.
        steps: The end of the run on which the first of them went wrong.
    """

    cell: str
    exercise: str
    score: float | None
    max_score: float
    is_attempted: bool
    breaches: list[dict[str, str]] = field(default_factory=list)
    steps: list[JsonObject] = field(default_factory=list)


@dataclass
class Result:
    """The marks of one notebook, and the text of each answer that was attempted."""

    marks: list[Mark] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)


@dataclass
class Record:
    """The outcome of grading one submission.

    Attributes:
        assignment: Empty if the work could not be told to belong to any.
        fingerprint: A hash of all that it was graded from. Empty if it must be graded again.
    """

    student: str
    assignment: str
    fingerprint: str
    status: Status
    notes: list[str]
    notebooks: dict[str, Result] = field(default_factory=dict)


_RECORD = TypeAdapter(Record)


class Records:
    """The folder of a course's records, with a file for each student and assignment."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, student: str, assignment: str) -> Record | None:
        return self._load(self._path(student, assignment))

    def put(self, record: Record) -> None:
        write_atomically(self._path(record.student, record.assignment), json.dumps(asdict(record)))

    def mark_as_stale(self, student: str, assignment: str) -> None:
        """Have a submission graded again, even if this run ends before its new record is put."""
        if record := self.get(student, assignment):
            self.put(replace(record, fingerprint=""))

    def remove(self, student: str, assignment: str) -> None:
        self._path(student, assignment).unlink(missing_ok=True)

    def __iter__(self) -> Iterator[Record]:
        return filter(None, map(self._load, sorted(self._folder.glob("*/*.json"))))

    def _path(self, student: str, assignment: str) -> Path:
        return self._folder / student / f"{assignment or 'unknown'}.json"

    @staticmethod
    def _load(path: Path) -> Record | None:
        try:
            return _RECORD.validate_python(_in_todays_form(json.loads(path.read_bytes())))
        except (FileNotFoundError, ValueError, ValidationError):
            return None


def _in_todays_form(stored: Any) -> Any:
    """Upgrade a record of course format 1, where an assignment had one notebook of its name."""
    if not isinstance(stored, dict) or "lesson" not in stored:
        return stored
    result = {"marks": stored.get("marks", []), "answers": stored.get("answers", {})}
    notebooks = {stored["lesson"]: result} if result["marks"] else {}
    return {**stored, "assignment": stored["lesson"], "notebooks": notebooks}
