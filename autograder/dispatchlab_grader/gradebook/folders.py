"""Keeps the attempt that counts in the folders where Formgrader and stock nbgrader look for it."""

import json
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from dispatchlab.documents import write_atomically
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.intake.collected import as_it_is_now
from dispatchlab_grader.intake.submissions import SECRET, TIMESTAMP
from dispatchlab_grader.term.attempts import Attempt
from dispatchlab_grader.term.store import SubmittedFolder, Term, pair_key


def companions(time: datetime | None, secret: str) -> dict[str, bytes]:
    """Give the two files that nbgrader's exchange puts beside a notebook, as far as they exist."""
    texts = {TIMESTAMP: f"{time:%Y-%m-%d %H:%M:%S.%f} UTC" if time else "", SECRET: secret}
    return {name: text.encode() for name, text in texts.items() if text}


def keep_as_submitted(
    course: Course, term: Term, student: str, attempt: Attempt, time: datetime | None
) -> None:
    """Copy the work into `submitted`. Whatever it replaces there is set aside, and not lost."""
    config, key = course.config, pair_key(student, attempt.assignment)
    folder = config.folder_of("submitted", attempt.assignment, student)
    if key in term.folders and attempt.digest in term.folders[key].digests and folder.exists():
        return
    term.folders[key] = SubmittedFolder()
    term.commit()
    digests = attempt.files | {f"{name}.ipynb": held for name, held in attempt.notebooks.items()}
    files = {name: term.path_of(held).read_bytes() for name, held in digests.items()}
    files |= companions(time, attempt.secret)
    earlier = config.files_in(folder) | {p.name: p for p in config.notebooks_in(folder).values()}
    for name, path in earlier.items():
        if name not in files:
            course.overwrite(path, None)
    for name, content in files.items():
        _make_way(folder, name)
        course.overwrite(folder / name, content)
    term.folders[key] = as_it_is_now(folder, [attempt.digest])


def keep_as_autograded(
    folder: Path, notebooks: dict[str, Any], files: dict[str, bytes | Path]
) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in files.items():
        if not name.endswith(".ipynb"):
            write_atomically(
                folder / name, content if isinstance(content, bytes) else content.read_bytes()
            )
    for stem, notebook in notebooks.items():
        write_atomically(folder / f"{stem}.ipynb", json.dumps(notebook))


def set_aside(course: Course, student: str, assignment: str, *steps: str) -> None:
    """Move a student's folders for an assignment to where nothing looks for them."""
    kept = course.state / "removed" / ".students" / student / assignment
    for step in steps:
        if (folder := course.config.folder_of(step, assignment, student)).exists():
            kept.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, kept / f"{len(list(kept.iterdir())) + 1:03}-{step}")
            if not any(folder.parent.iterdir()):
                folder.parent.rmdir()


def _make_way(folder: Path, name: str) -> None:
    """An earlier attempt may have left a folder, by now empty, where this one has a file."""
    if (folder / name).is_dir():
        shutil.rmtree(folder / name)
