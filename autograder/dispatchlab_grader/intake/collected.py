"""Finds what is new in a course's own `submitted`, where `nbgrader collect` puts work."""

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from dispatchlab.errors import InputError
from dispatchlab_grader.course.config import Config
from dispatchlab_grader.intake.files import list_folder, without_ignored
from dispatchlab_grader.intake.sorting import HandIn, Sorter
from dispatchlab_grader.term.identity import Identity
from dispatchlab_grader.term.store import SubmittedFolder, Term, pair_key


def newly_collected(
    config: Config, assignments: Iterable[str], term: Term, sorter: Sorter
) -> list[HandIn]:
    """Sort each student's folder that has changed since we last read or wrote it."""
    hand_ins = []
    for assignment in assignments:
        for student in config.students_of(assignment):
            folder = config.folder_of("submitted", assignment, student)
            key = pair_key(student, assignment)
            before = term.folders.get(key)
            # A folder that we had not finished writing may hold parts of two attempts.
            if before and before.stamp in ("", _stamp_of(folder)):
                continue
            now = as_it_is_now(folder, before.digests if before else [])
            if before is None or now.content != before.content:
                files = without_ignored(list_folder(folder, student, assignment), config)
                identity = Identity({"course": student})
                submissions = sorter.sort_one_persons(files, identity)
                now.digests = [submission.digest for submission in submissions]
                hand_ins += [HandIn(identity, submissions)] if submissions else []
            term.folders[key] = now
    return hand_ins


def as_it_is_now(folder: Path, digests: list[str]) -> SubmittedFolder:
    stamp, hashed = _stamp_of(folder), hashlib.sha256()
    for path, file in sorted(list_folder(folder).items()):
        hashed.update(ascii([str(path), file.size]).encode())
        with contextlib.suppress(InputError):
            hashed.update(file.read())
    return SubmittedFolder(stamp, hashed.hexdigest(), digests)


def _stamp_of(folder: Path) -> str:
    stamps = []
    for parent, _, names in os.walk(folder):
        for name in names:
            status = os.lstat(os.path.join(parent, name))
            stamps.append((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()
