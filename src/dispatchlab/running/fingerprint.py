"""A hash of all the code that could change a verdict, which tells when a stored one is stale."""

import functools
import hashlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

import dispatchlab
from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.lessons.folder import visible_files


def code_digest(exercises: Iterable[str]) -> str:
    """Hash the engine, Python, the installed packages' versions and these exercises' checks."""
    wanted = set(exercises)
    lessons = (each for each in installed_lessons().values() if wanted & set(each.exercise_ids))
    folders = [Path(dispatchlab.__file__).parent, *(lesson.checks_folder for lesson in lessons)]
    parts = [sys.version, *_installed_packages(), *map(folder_digest, folders)]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


@functools.cache
def folder_digest(folder: Path) -> str:
    """Hash the names and contents of a folder's files, less the lessons packed in a wheel."""
    hashed = hashlib.sha256()
    for name, path in visible_files(folder).items():
        if not name.startswith("_course/"):
            hashed.update(f"{name}\0{file_digest(path)}\0".encode(errors="replace"))
    return hashed.hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def _installed_packages() -> list[str]:
    """List each package with its version, which the name of its metadata's folder holds."""
    folders = filter(os.path.isdir, sys.path)
    names = (name for folder in folders for name in os.listdir(folder))
    return sorted(name for name in names if name.endswith(".dist-info"))
