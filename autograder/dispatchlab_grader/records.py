"""What the grader remembers of each submission, so that a second run can skip it."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from dispatchlab.documents import write_atomically
from dispatchlab_grader.marking import Mark

Status = Literal["graded", "repaired", "flagged", "unreadable"]


@dataclass
class Record:
    student: str
    lesson: str
    fingerprint: str
    status: Status
    notes: list[str]
    marks: list[Mark] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)


_RECORD = TypeAdapter(Record)


class Records:
    """A record is written last and removed first, so it exists only for finished work."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, student: str, lesson: str) -> Record | None:
        return self._load(self._path(student, lesson))

    def put(self, record: Record) -> None:
        write_atomically(self._path(record.student, record.lesson), json.dumps(asdict(record)))

    def remove(self, student: str, lesson: str) -> None:
        self._path(student, lesson).unlink(missing_ok=True)

    def __iter__(self) -> Iterator[Record]:
        return filter(None, map(self._load, sorted(self._folder.glob("*/*.json"))))

    def _path(self, student: str, lesson: str) -> Path:
        return self._folder / student / f"{lesson or 'unknown'}.json"

    @staticmethod
    def _load(path: Path) -> Record | None:
        try:
            return _RECORD.validate_python(json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError, ValidationError):
            return None
