"""Releases assignments, as `nbgrader generate_assignment` does, but never half way."""

import contextlib
import hashlib
import json
import logging
import shutil
from pathlib import Path
from typing import Any

import nbformat

from dispatchlab.authoring.releasing import release
from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.lessons.cells import source_of
from dispatchlab.lessons.reading import read_notebook
from dispatchlab.running.fingerprint import file_digest
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.gradebook.database import Gradebook, is_a_database_error


def release_what_changed(course: Course, gradebook: Gradebook) -> None:
    """Release again each assignment that is ours to release, if its source has changed."""
    config, released = course.config, course.settings.released
    sources, recorded = config.assignments_in("source"), gradebook.assignments()
    for name in [name for name in released if name not in sources]:
        set_aside(course, "release", name)
        del released[name]
        course.save_settings()
    for name in sources:
        if course.settings.adopted and name not in released:
            continue
        is_whole = name in recorded and config.notebooks_in(config.folder_of("release", name))
        if not is_whole or released.get(name) != source_digest(course, name):
            release_assignment(course, gradebook, name)


def release_assignment(course: Course, gradebook: Gradebook, name: str) -> None:
    """Record an assignment's cells in the gradebook, and write the students' copy."""
    config = course.config
    # Until the real digest is saved, the next command will start this again.
    course.settings.released[name] = ""
    course.save_settings()
    notebooks = record_assignment(course, gradebook, name)
    folder, files = (
        config.folder_of("release", name),
        config.files_in(config.folder_of("source", name)),
    )
    for stem, notebook in notebooks.items():
        write_atomically(folder / f"{stem}.ipynb", nbformat.writes(notebook) + "\n")
    for inside, path in files.items():
        write_atomically(folder / inside, path.read_bytes())
        shutil.copymode(path, folder / inside)
    stale = [path for stem, path in config.notebooks_in(folder).items() if stem not in notebooks]
    stale += [path for inside, path in config.files_in(folder).items() if inside not in files]
    for path in stale:
        course.overwrite(path, None)
    course.settings.released[name] = source_digest(course, name)
    course.save_settings()


def record_assignment(course: Course, gradebook: Gradebook, name: str) -> dict[str, Any]:
    """Record an assignment's cells in the gradebook, and give the students' notebooks."""
    sources = course.config.notebooks_in(course.config.folder_of("source", name))
    gradebook.prepare_assignment(name, list(sources))
    url = course.config.database_url
    return {stem: students_copy(course, name, path, url) for stem, path in sources.items()}


def students_copy(course: Course, assignment: str, source: Path, database_url: Any = None) -> Any:
    read_notebook(source)
    known = {"student": ".", "assignment": assignment, "notebook": source.stem}
    resources = {
        "metadata": {"path": str(source.parent)},
        "nbgrader": known | {"db_url": database_url} if database_url else known,
    }
    # nbgrader logs a traceback for an error that it goes on to raise.
    logging.disable(logging.ERROR)
    try:
        with contextlib.chdir(course.config.root):
            notebook = nbformat.reads(source.read_text(encoding="utf-8-sig"), as_version=4)
            return release(notebook, course.config.values, resources)
    except Exception as error:
        if is_a_database_error(error) or (isinstance(error, OSError) and not error.filename):
            raise
        cause = error.__context__ or error
        cause = cause if type(cause).__name__ == "ValidationError" else error
        reason = str(cause).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"nbgrader cannot release {source}: {reason}.") from error
    finally:
        logging.disable(logging.NOTSET)


def set_aside(course: Course, step: str, name: str) -> None:
    """Move an assignment's folder out of the course, to a place that no earlier one has."""
    folder, kept = course.config.folder_of(step, name), course.state / "removed" / name
    if folder.exists():
        kept.mkdir(parents=True, exist_ok=True)
        shutil.move(folder, kept / f"{len(list(kept.iterdir())) + 1:03}-{step}")


def source_digest(course: Course, name: str) -> str:
    """Hash all of an assignment's source that students get or that decides a mark."""
    folder = course.config.folder_of("source", name)
    essentials: list[Any] = []
    for stem, path in course.config.notebooks_in(folder).items():
        if stem != name:
            essentials.append(stem)
        for cell in read_notebook(path)["cells"]:
            metadata = cell.get("metadata", {})
            essentials.append((source_of(cell), metadata.get("nbgrader"), metadata.get("tags")))
    essentials += [(n, file_digest(path)) for n, path in course.config.files_in(folder).items()]
    return hashlib.sha256(json.dumps(essentials, sort_keys=True).encode()).hexdigest()
