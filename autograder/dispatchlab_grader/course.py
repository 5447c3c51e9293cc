"""A standard nbgrader course folder, made from the lessons."""

import contextlib
import hashlib
import json
import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dispatchlab.documents import read_document, write_atomically
from dispatchlab.errors import InputError
from dispatchlab.lessons.cells import digest, grade_id, source_of
from dispatchlab.lessons.material import ROOT, lesson_names, lesson_path, solved_copy
from dispatchlab.lessons.reading import parse_notebook
from dispatchlab.transcript import JsonObject

FORMAT = 1
_STATE = ".dispatchlab-course"
_SOLUTIONS_OFF = """

# Your instructor has turned solution() off.
import os

os.environ["DISPATCHLAB_SOLUTIONS"] = "off\""""


def is_a_course(folder: Path) -> bool:
    return os.path.isdir(folder / _STATE)


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.state = self.root / _STATE
        self._marker = self.state / "course.json"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """One command at a time. The system frees the lock when its holder dies."""
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"{self.root} is a file, not a folder.")
        present = {path.name for path in self.root.glob("[!.]*")}
        if present - {"submitted"} and not self.state.is_dir():
            raise InputError(
                f"{self.root} is not a Dispatch Lab course. Name a new or empty folder."
            )
        outer = next(filter(is_a_course, self.root.parents), None)
        if outer and not self.state.is_dir():
            raise InputError(f"{self.root} would be inside the course {outer}. Did you mean that?")
        self.state.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.state / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print(f"Another command is working on {self.root}. Waiting for it.", flush=True)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @property
    def exists(self) -> bool:
        return bool(self._settings()["complete"])

    def create(self, seed: str | None = None, solutions: bool | None = None) -> None:
        """Add whatever is missing. A source notebook that is there stays the instructor's."""
        settings = self._settings()
        if not (config := self.root / "nbgrader_config.py").exists():
            write_atomically(config, (ROOT / "autograder" / "nbgrader_config.py").read_bytes())
        if seed is not None or not (self.root / "seed.txt").exists():
            write_atomically(self.root / "seed.txt", f"{seed or secrets.token_hex(8)}\n")
        for name in lesson_names():
            path = lesson_path(self.root / "source", name)
            if not path.exists() or solutions is not None:
                notebook = self.source(name) if path.exists() else solved_copy(name)
                is_on = settings["solutions"] if solutions is None else solutions
                _switch_solutions(notebook, is_on)
                write_atomically(path, json.dumps(notebook, indent=1) + "\n")
        self.release_changed_lessons()
        chosen = {} if solutions is None else {"solutions": solutions}
        write_atomically(self._marker, json.dumps(self._settings() | chosen | {"complete": True}))

    def release_changed_lessons(self) -> None:
        """Run `nbgrader generate_assignment` on each source that changed since it was last run."""
        settings = self._settings()
        has_gradebook = (self.root / "gradebook.db").exists() or not self.db_url.endswith(
            "/gradebook.db"
        )
        if not has_gradebook:
            # What was graded before is no longer on record, so none of it may be skipped.
            shutil.rmtree(self.state / "records", ignore_errors=True)
            settings["released"] = {}
            write_atomically(self._marker, json.dumps(settings))
            self._create_gradebook()
        for name in self.lessons():
            current = self.lesson_digest(name)
            is_released = lesson_path(self.root / "release", name).exists()
            if not is_released or settings["released"].get(name) != current:
                self._generate_assignment(name)
                settings["released"][name] = current
                write_atomically(self._marker, json.dumps(settings))

    def lessons(self) -> list[str]:
        folders = sorted(path.name for path in (self.root / "source").glob("*"))
        return [name for name in folders if lesson_path(self.root / "source", name).exists()]

    def source(self, lesson: str) -> JsonObject:
        return self._read("source", lesson)

    def release(self, lesson: str) -> JsonObject:
        return self._read("release", lesson)

    def lesson_digest(self, lesson: str) -> str:
        cells = self.source(lesson)["cells"]
        essentials = [
            (source_of(c), c["metadata"].get("nbgrader"), c["metadata"].get("tags")) for c in cells
        ]
        return hashlib.sha256(json.dumps(essentials, sort_keys=True).encode()).hexdigest()

    @property
    def seed(self) -> str:
        path = self.root / "seed.txt"
        return path.read_text(encoding="utf-8-sig").strip() if path.exists() else ""

    @cached_property
    def config(self) -> Any:
        from traitlets.config.loader import PyFileConfigLoader

        try:
            return PyFileConfigLoader("nbgrader_config.py", path=str(self.root)).load_config()
        except Exception as error:
            raise InputError(f"{self.root / 'nbgrader_config.py'}: {error!r}") from error

    @property
    def db_url(self) -> str:
        return str(self.config.CourseDirectory.get("db_url", f"sqlite:///{self.root}/gradebook.db"))

    def _read(self, stage: str, lesson: str) -> JsonObject:
        path = lesson_path(self.root / stage, lesson)
        try:
            return parse_notebook(path.read_bytes())
        except InputError as error:
            raise InputError(f"{path} is damaged: {error}.") from None

    def _settings(self) -> JsonObject:
        if not self._marker.exists():
            return {"format": FORMAT, "complete": False, "solutions": False, "released": {}}
        settings = read_document(self._marker)
        if not isinstance(settings, dict) or settings.get("format") != FORMAT:
            raise InputError(
                f"{self.root} was made by a newer Dispatch Lab. Update yours to open it."
            )
        return settings

    def _create_gradebook(self) -> None:
        """Made aside, since nbgrader never adds its version table to a half-made one."""
        from nbgrader.api import Gradebook

        with tempfile.TemporaryDirectory() as folder:
            Gradebook(f"sqlite:///{folder}/gradebook.db").close()
            write_atomically(self.root / "gradebook.db", Path(folder, "gradebook.db").read_bytes())

    def _generate_assignment(self, lesson: str) -> None:
        from nbgrader.converters import GenerateAssignment, NbGraderException
        from nbgrader.coursedir import CourseDirectory

        directory = CourseDirectory(config=self.config, assignment_id=lesson)
        converter = GenerateAssignment(coursedir=directory, config=self.config, force=True)
        converter.log = logging.getLogger("dispatchlab.nbgrader")
        converter.log.addFilter(_is_news)
        try:
            converter.start()
        except NbGraderException as error:
            raise InputError(
                f"nbgrader cannot release source/{lesson}; its reason is above. Graded cells "
                "cannot be added or removed once the lesson has submissions."
            ) from error


def _is_news(record: logging.LogRecord) -> bool:
    """nbgrader warns that it is removing the assignment whenever it replaces a release."""
    return not record.getMessage().startswith("Removing existing")


def _switch_solutions(notebook: JsonObject, is_on: bool) -> None:
    for cell in notebook["cells"]:
        if grade_id(cell) == "given-setup":
            source = source_of(cell).removesuffix(_SOLUTIONS_OFF)
            cell["source"] = source if is_on else source + _SOLUTIONS_OFF
            # After the next switch, a student's copy of this cell must not look edited.
            cell["metadata"]["dispatchlab"] = {"original": digest(cell["source"])}
