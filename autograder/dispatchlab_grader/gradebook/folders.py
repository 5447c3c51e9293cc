"""Keeps a graded submission in the folders where Formgrader and `release_feedback` look for it."""

import json
from pathlib import Path
from typing import Any

from dispatchlab.documents import write_atomically
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.intake.submissions import COMPANIONS, Submission


def keep_as_submitted(course: Course, submission: Submission) -> None:
    """Copy the work into `submitted`. Whatever it replaces there is set aside, and not lost."""
    config = course.config
    folder = config.folder_of("submitted", submission.assignment, submission.student)
    files = submission.all_files()
    earlier = config.files_in(folder) | {p.name: p for p in config.notebooks_in(folder).values()}
    for name, path in earlier.items():
        if name not in files and name not in COMPANIONS:
            course.overwrite(path, None)
    for name, file in files.items():
        course.overwrite(folder / name, file.read())


def keep_as_autograded(
    course: Course,
    submission: Submission,
    notebooks: dict[str, Any],
    files: dict[str, bytes | Path],
) -> None:
    key = submission.assignment, submission.student
    folder = course.config.folder_of("autograded", *key)
    for stem, path in course.config.notebooks_in(folder).items():
        if stem not in notebooks:
            path.unlink()
    for name, content in files.items():
        if not name.endswith(".ipynb"):
            write_atomically(
                folder / name, content if isinstance(content, bytes) else content.read_bytes()
            )
    for stem, notebook in notebooks.items():
        write_atomically(folder / f"{stem}.ipynb", json.dumps(notebook))
    for name in set(COMPANIONS) & submission.files.keys():
        write_atomically(
            course.config.folder_of("feedback", *key) / name, submission.files[name].read()
        )
