"""Lists the files that were handed in, in a folder or a zip, without reading or changing them."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from dispatchlab.archives import Archive
from dispatchlab.errors import InputError
from dispatchlab.lessons import bundle
from dispatchlab.lessons.folder import is_hidden
from dispatchlab_grader.course.config import Config
from dispatchlab_grader.course.folder import is_a_course

MAX_FILES = 50_000
MAX_BYTES = 2 * 2**30


@dataclass(frozen=True)
class File:
    """One handed-in file. It is read only when it is needed, so no class is held in memory.

    Attributes:
        label: Its path, as the instructor is told of it.
        load: Gives its content, or raises an `InputError` that says why it cannot.
    """

    label: str
    size: int
    load: Callable[[], bytes]

    def read(self) -> bytes:
        if self.size > bundle.MAX_BYTES:
            raise InputError(f"it is larger than {bundle.MAX_BYTES // 2**20} MB")
        return self.load()


Files = dict[PurePosixPath, File]


def list_files(source: Path) -> Files:
    """List what is in a folder or a class's zip. A notebook or a bundle stands for itself."""
    if not source.exists():
        raise InputError(f"There is no folder or zip file {source}.")
    if is_a_course(source):
        raise InputError(f"{source} is a course. Name the folder that holds the submissions.")
    if source.is_dir():
        return dict(_walk(source))
    if source.suffix.lower() != ".ipynb":
        archive = Archive(source, str(source), MAX_FILES, MAX_BYTES)
        if bundle.MANIFEST not in archive.files:
            return members_of(archive, archive.read)
    return {PurePosixPath(source.name): _file(source, source.name)}


def list_folder(folder: Path, *under: str) -> Files:
    """List a folder's files, labelled as if it lay in the folders `under`."""
    return dict(_walk(folder, *under))


def without_ignored(files: Files, config: Config) -> Files:
    """Leave out the files that the course's settings tell nbgrader to ignore."""
    return {
        path: file
        for path, file in files.items()
        if path.suffix.lower() == ".ipynb" or config.copies(path.name)
    }


def members_of(archive: Archive, read: Callable[[PurePosixPath], bytes], prefix: str = "") -> Files:
    return {
        path: File(f"{prefix}{path}", size, partial(read, path))
        for path, size in archive.files.items()
        if not is_hidden(path.parent.parts) and not _is_litter(path.name)
    }


def _walk(source: Path, *under: str) -> Iterator[tuple[PurePosixPath, File]]:
    count = 0
    for folder, inner, names in os.walk(source):
        inner[:] = [n for n in inner if not is_hidden((n,)) and not is_a_course(Path(folder, n))]
        # A link to a folder is listed as a notebook, so that it is reported and not passed over.
        links = [f"{name}.ipynb" for name in inner if Path(folder, name).is_symlink()]
        count += len(names)
        if count > MAX_FILES:
            raise InputError(f"{source} holds more than {MAX_FILES:,} files.")
        for path in (Path(folder, name) for name in [*names, *links] if not _is_litter(name)):
            relative = os.fsencode(path.relative_to(source).as_posix()).decode(errors="replace")
            listed = PurePosixPath(unicodedata.normalize("NFC", relative))
            yield listed, _file(path, str(PurePosixPath(*under, listed)))


def _is_litter(name: str) -> bool:
    """Say whether a system left a file behind. A student's own `.env` is part of their work."""
    return name == ".DS_Store" or name.startswith(("._", ".#")) or name.endswith(".partial")


def _file(path: Path, label: str) -> File:
    return File(label, path.lstat().st_size if os.path.lexists(path) else 0, partial(_read, path))


def _read(path: Path) -> bytes:
    if path.is_symlink() or not path.is_file():
        raise InputError("it is a link or a special file, and those are never followed")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(error.strerror)) from error
