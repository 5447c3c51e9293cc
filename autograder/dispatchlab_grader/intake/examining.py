"""Looks into each handed-in file, and finds the notebooks that it is or holds."""

import functools
import io
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from dispatchlab.archives import Archive
from dispatchlab.errors import InputError
from dispatchlab.lessons import bundle
from dispatchlab.lessons.bundle import Manifest
from dispatchlab.lessons.reading import parse_notebook
from dispatchlab_grader.intake.files import File, Files, members_of
from dispatchlab_grader.intake.naming import is_a_backup, is_work, may_be_a_notebook
from dispatchlab_grader.intake.recognition import Place, Recogniser, WorkOfAnotherKind


@dataclass
class Found:
    """A file that is, or was meant to be, a student's notebook.

    Attributes:
        problem: Why it cannot be graded, if it cannot.
        is_foreign: Whether that is because it is sound, but no work for this course.
        member: If it lies in a zip, its path there.
        beside: If so, the zip's other files.
        manifest: That of the bundle that it came in, packed or not.
    """

    file: File
    place: Place = field(default_factory=Place)
    problem: str = ""
    is_foreign: bool = False
    member: PurePosixPath | None = None
    beside: Files = field(default_factory=dict)
    manifest: Manifest | None = None


def examine(files: Files, recogniser: Recogniser) -> dict[PurePosixPath, list[Found]]:
    """Give what each file holds, for those that are notebooks or zips of them."""
    manifests = {
        path.parent: file for path, file in files.items() if path.name == bundle.MANIFEST.name
    }
    found: dict[PurePosixPath, list[Found]] = {}
    for path, file in files.items():
        if is_a_backup(path) or path.name.startswith("."):
            continue
        if path.suffix.lower() == ".zip":
            held = _unpacked(file, recogniser)
        else:
            held = _as_a_notebook(path, file, recogniser)
        if folder := next((parent for parent in path.parents if parent in manifests), None):
            for each in held:
                each.manifest = each.manifest or _manifest_in(manifests[folder])
        if held:
            found[path] = held
    return found


def unreadable(file: File, why: str, recogniser: Recogniser, is_foreign: bool = False) -> Found:
    problem = f"{file.label}: {why.rstrip('.')}."
    return Found(file, recogniser.place_by_name(file.label), problem, is_foreign)


def _as_a_notebook(path: PurePosixPath, file: File, recogniser: Recogniser) -> list[Found]:
    if not (is_work(path) or may_be_a_notebook(path)) or path.suffix.lower() == ".zip":
        return []
    try:
        return [Found(file, recogniser.place_of(parse_notebook(file.read()), file.label))]
    except InputError as error:
        is_foreign = isinstance(error, WorkOfAnotherKind)
        is_meant = is_work(path) or (not is_foreign and _starts_like_a_notebook(file))
        return [unreadable(file, str(error), recogniser, is_foreign)] if is_meant else []


def _starts_like_a_notebook(file: File) -> bool:
    try:
        return b'"cell_type"' in file.read()[:200]
    except InputError:
        return False


def _unpacked(zipped: File, recogniser: Recogniser) -> list[Found]:
    """Give the notebooks in a learner's bundle, or in a zip that a student made."""
    try:
        archive = _opened(zipped)
        manifest = bundle.read_manifest(archive, "it") if bundle.MANIFEST in archive.files else None
    except InputError as error:
        return [unreadable(zipped, str(error), recogniser)]
    members = members_of(archive, lambda path: _opened(zipped).read(path), f"{zipped.label}/")
    inside = examine({p: f for p, f in members.items() if p.suffix.lower() != ".zip"}, recogniser)
    beside = {path: file for path, file in members.items() if path not in inside}
    for path, (found,) in inside.items():
        found.member, found.beside = path, beside
    if manifest and not inside:
        empty = unreadable(zipped, "it holds no lesson", recogniser, is_foreign=True)
        empty.manifest = manifest
        return [empty]
    return [found for (found,) in inside.values()]


def _manifest_in(file: File) -> Manifest | None:
    try:
        return Manifest.model_validate_json(file.read())
    except ValueError:
        return None


@functools.lru_cache(maxsize=2)
def _opened(zipped: File) -> Archive:
    return Archive(io.BytesIO(zipped.read()), "it", bundle.MAX_FILES, bundle.MAX_BYTES)
