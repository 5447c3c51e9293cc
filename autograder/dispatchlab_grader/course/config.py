"""What a course's `nbgrader_config.py` says, read as nbgrader reads it."""

import contextlib
import fnmatch
import glob
import os
import re
import sys
import traceback
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from dispatchlab.errors import InputError

CONFIG_FILE = "nbgrader_config.py"
_SQLITE = "sqlite:///"
# These settings change what `nbgrader autograde` does, in ways that only it can carry out.
_NOT_FOLLOWED = (
    "sanitize_preprocessors", "autograde_preprocessors", "pre_convert_hook", "post_convert_hook",
)  # fmt: skip


class Config:
    """The nbgrader settings of the course in `folder`. With no file, they are the defaults.

    Attributes:
        values: The settings, as nbgrader's own classes take them.
        variables: The environment variables that the file sets, which its notebooks may read.
        root: The folder that holds `source/` and the rest, which is nearly always `folder`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / CONFIG_FILE
        before = dict(os.environ)
        self.values = self._load()
        self.variables = {k: v for k, v in os.environ.items() if before.get(k) != v}
        # Loading the file again must find the same variables, and no other course may get them.
        for name in self.variables:
            del os.environ[name]
        os.environ.update(before)
        stated = self.values.CourseDirectory.get("root", "")
        self._stated_root = (folder / stated).resolve()
        source = self.values.CourseDirectory.get("source_directory", "source")
        # A copy of a course still names the original's folder, which must not be written to.
        is_a_copy = not self._stated_root.is_relative_to(folder) and (folder / source).is_dir()
        self.root = folder if is_a_copy else self._stated_root

    def _load(self) -> Any:
        from traitlets.config.loader import Config as Values
        from traitlets.config.loader import PyFileConfigLoader

        if not self.path.exists():
            return Values()
        # As under nbgrader, the file may import a plugin that lies beside it.
        sys.path.append(str(self.folder))
        try:
            with contextlib.chdir(self.folder):
                return PyFileConfigLoader(CONFIG_FILE, path=".").load_config()
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename.endswith(CONFIG_FILE)]
            line = lines[-1] if lines else getattr(error, "lineno", 1)
            raise InputError(f"{self.path}:{line}: {type(error).__name__}: {error}") from error

    @cached_property
    def directory(self) -> Any:
        """nbgrader's own `CourseDirectory`."""
        from nbgrader.coursedir import CourseDirectory

        return self._configured(CourseDirectory, root=str(self.root))

    @cached_property
    def autograde(self) -> Any:
        """nbgrader's own `Autograde`, which is never started."""
        from nbgrader.converters import Autograde

        return self._configured(Autograde, coursedir=self.directory)

    def preprocessor(self, name: str) -> Any:
        """Make one of the steps of `nbgrader autograde`, with this course's settings."""
        from nbgrader import preprocessors

        return self._configured(getattr(preprocessors, name), parent=self.autograde)

    def _configured(self, kind: Any, **arguments: Any) -> Any:
        from traitlets import TraitError

        try:
            return kind(config=self.values, **arguments)
        except TraitError as error:
            raise InputError(f"{self.path}: {error}") from error

    def not_followed(self) -> list[str]:
        return [f"Autograde.{name}" for name in _NOT_FOLLOWED if name in self.values.Autograde]

    @property
    def database_file(self) -> Path | None:
        """The gradebook's file, or None if it is on a database server."""
        url = self.values.CourseDirectory.get("db_url", "") or f"{_SQLITE}gradebook.db"
        if not url.startswith(_SQLITE):
            return None
        path = (self.root / url.removeprefix(_SQLITE)).resolve()
        if not path.is_relative_to(self.root) and path.is_relative_to(self._stated_root):
            return self.root / path.relative_to(self._stated_root)
        return path

    @property
    def database_url(self) -> Any:
        from sqlalchemy import URL

        if self.database_file is None:
            return self.values.CourseDirectory.db_url
        # Not as text, in which a `?` of the path would start a query.
        return URL.create("sqlite", database=str(self.database_file))

    def folder_of(self, step: str, assignment: str, student: str = ".") -> Path:
        """Give an assignment's folder at one of nbgrader's steps, such as `source`."""
        name = getattr(self.directory, f"{step}_directory")
        return Path(self.directory.format_path(name, student, assignment))

    def assignments_in(self, step: str) -> list[str]:
        """List the assignments that have a notebook in `source` or in `release`."""
        names = self._matching(self.folder_of(step, "\0"))
        return [name for name in names if self.notebooks_in(self.folder_of(step, name))]

    def students_of(self, assignment: str) -> list[str]:
        """List the students who have a folder for an assignment in `submitted`."""
        return self._matching(self.folder_of("submitted", assignment, "\0"))

    @staticmethod
    def _matching(pattern: Path) -> list[str]:
        """Give each name for which the pattern is a folder, where `\\0` stands for the name."""
        before, _, after = str(pattern).partition("\0")
        found = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")
        name = re.compile(f"{re.escape(before)}(.*){re.escape(after)}", re.DOTALL)
        return sorted(m[1] for path in found if os.path.isdir(path) and (m := name.fullmatch(path)))

    @staticmethod
    def notebooks_in(folder: Path) -> dict[str, Path]:
        return {path.stem: path for path in sorted(folder.glob("[!.]*.ipynb"))}

    def files_in(self, folder: Path) -> dict[str, Path]:
        """List the files that nbgrader copies along with an assignment's notebooks."""
        files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
        return {name: path for name, path in files.items() if path.is_file() and self.copies(name)}

    def copies(self, name: str) -> bool:
        patterns = [*self.directory.ignore, "*.ipynb"]
        parts = PurePosixPath(name).parts
        return not any(fnmatch.fnmatch(part, pattern) for part in parts for pattern in patterns)
