"""Finds each student's notebook for each lesson, in a folder or a zip. It changes nothing."""

import hashlib
import io
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from dispatchlab.archives import Archive
from dispatchlab.errors import InputError
from dispatchlab.lessons import bundle
from dispatchlab.lessons.assembly import assemble
from dispatchlab.lessons.material import INDEX
from dispatchlab.lessons.reading import MAX_NOTEBOOK_BYTES, Recogniser, parse_notebook
from dispatchlab.transcript import JsonObject
from dispatchlab_grader import layouts
from dispatchlab_grader.course import is_a_course
from dispatchlab_grader.layouts import Owner

MAX_FILES = 50_000
MAX_BYTES = 2 * 2**30
# What nbgrader's exchange puts beside a notebook, for late penalties and returning feedback.
COMPANIONS = ("timestamp.txt", "submission_secret.txt")

Files = Mapping[PurePosixPath, Callable[[], bytes]]


@dataclass
class Submission:
    """`lesson` is empty when it cannot be told. With a `problem`, there is nothing to grade."""

    owner: Owner
    path: str
    read: Callable[[], bytes]
    lesson: str = ""
    digest: str = ""
    problem: str = ""
    notes: list[str] = field(default_factory=list)
    needs_a_look: bool = False
    companions: dict[str, bytes] = field(default_factory=dict)

    @property
    def student(self) -> str:
        return self.owner.student


def list_files(source: Path) -> Files:
    if not source.exists():
        raise InputError(f"There is no folder or zip file {source}.")
    if is_a_course(source):
        raise InputError(f"{source} is a course. Name the folder that holds the submissions.")
    if source.is_dir():
        return dict(_walk(source))
    if source.suffix.lower() != ".ipynb":
        archive = Archive(source, str(source), MAX_FILES, MAX_BYTES)
        if bundle.MANIFEST not in archive.files:
            return _members(archive)
    return {PurePosixPath(source.name): partial(_read_file, source)}


class Intake:
    """With a `student`, all of the files are that one student's."""

    def __init__(self, files: Files, releases: Mapping[str, JsonObject], student: str = "") -> None:
        self._student = student
        self._files = {path: read for path, read in files.items() if not layouts.is_clutter(path)}
        self._releases = releases
        self._recogniser = Recogniser(releases)
        self.ignored: list[str] = []

    def submissions(self) -> list[Submission]:
        depth = layouts.wrapper_depth(self._files, self._releases)
        found: dict[str, list[Submission]] = defaultdict(list)
        strays: dict[str, Submission] = {}
        for path, read in sorted(self._files.items()):
            owner = layouts.owner_of(path.parts[depth:] or (path.name,), self._releases)
            owner = Owner(self._student) if self._student else owner
            submission = Submission(owner, str(path), read)
            if not layouts.is_work(path):
                self.ignored += [str(path)] * (path.name not in COMPANIONS)
                if owner.is_certain:
                    strays.setdefault(owner.student, submission)
                continue
            beside = (path.with_name(name) for name in COMPANIONS)
            submission.companions = {p.name: self._files[p]() for p in beside if p in self._files}
            is_zip = path.suffix.lower() == ".zip"
            for item in self._unpacked(submission) if is_zip else [self._examined(submission)]:
                found[item.student].append(item)
        for student, stray in strays.items():
            found.setdefault(student, [self._unreadable(stray, "it is not a notebook")])
        return [chosen for student in sorted(found) for chosen in self._choose(found[student])]

    def _examined(self, submission: Submission) -> Submission:
        try:
            raw = submission.read()
            lesson = self._recogniser.lesson_of(parse_notebook(raw))
        except InputError as error:
            return self._unreadable(submission, str(error))
        if lesson is None:
            return self._unreadable(submission, "it holds none of this course's lessons")
        return replace(submission, lesson=lesson, digest=hashlib.sha256(raw).hexdigest())

    def _unreadable(self, submission: Submission, why: str) -> Submission:
        lesson = layouts.lesson_in(submission.path, self._releases) or ""
        return replace(submission, lesson=lesson, problem=f"{submission.path}: {why.rstrip('.')}.")

    def _unpacked(self, zipped: Submission) -> list[Submission]:
        """A learner's bundle, or a zip that a student made."""

        def opened() -> Archive:
            return Archive(io.BytesIO(zipped.read()), "it", bundle.MAX_FILES, bundle.MAX_BYTES)

        try:
            archive, owner = opened(), zipped.owner
            if bundle.MANIFEST in archive.files:
                manifest = bundle.read_manifest(archive, "it")
                named = manifest.student if not owner.is_certain else ""
                student = layouts.safe_id(named or owner.student)
                owner = Owner(student, order=owner.order or manifest.created.timestamp())
        except InputError as error:
            return [self._unreadable(zipped, str(error))]
        inside = [
            # Opened again when it is graded, so that no class is ever held in memory.
            replace(
                self._examined(Submission(owner, f"{zipped.path}/{path}", read)),
                read=partial(lambda member: opened().read(member), path),
            )
            for path, read in _members(archive).items()
            if path.suffix.lower() == ".ipynb"
            and not layouts.is_clutter(path)
            and bundle.BACKUPS not in path.parts
        ]
        return inside or [self._unreadable(replace(zipped, owner=owner), "it holds no lesson")]

    def _choose(self, found: list[Submission]) -> Iterator[Submission]:
        """One submission for each lesson that a student handed in."""
        by_lesson: dict[str, list[Submission]] = defaultdict(list)
        for submission in found:
            by_lesson[submission.lesson].append(submission)
        unknown = by_lesson.pop("", []) if any(s.lesson for s in found) else []
        unknown = [other for other in unknown if not other.path.endswith(f"/{INDEX}")]
        for versions in by_lesson.values():
            ranked = sorted(versions, key=self._rank) if len(versions) > 1 else versions
            *others, chosen = ranked
            chosen.notes = [other.problem for other in [*others, *unknown] if other.problem]
            # A file that could not be opened may be the one that the student meant.
            chosen.needs_a_look = any("none of this course" not in note for note in chosen.notes)
            if layouts.is_only_a_lessons_name(chosen.student, self._releases):
                chosen.notes.append(f"The name {chosen.path} does not say whose work it is.")
                chosen.needs_a_look = True
            if passed_over := [other.path for other in others if not other.problem]:
                chosen.notes.append(
                    f"{len(passed_over) + 1} versions were handed in: {chosen.path} was graded, "
                    f"not {', '.join(passed_over)} (the latest, or else the most complete)."
                )
            yield chosen

    def _rank(self, submission: Submission) -> tuple[object, ...]:
        if submission.problem:
            return (False, submission.path)
        assembly = assemble(parse_notebook(submission.read()), self._releases[submission.lesson])
        copy = layouts.copy_number(submission.path)
        return True, submission.owner.order, len(assembly.attempted), copy, submission.path


def _members(archive: Archive) -> Files:
    def read(path: PurePosixPath) -> bytes:
        _refuse_large(path.suffix, archive.files[path])
        return archive.read(path)

    return {path: partial(read, path) for path in archive.files}


def _walk(source: Path) -> Iterator[tuple[PurePosixPath, Callable[[], bytes]]]:
    count = 0
    for folder, inner, names in os.walk(source):
        inner[:] = [n for n in inner if not n.startswith(".") and not is_a_course(Path(folder, n))]
        links = [name for name in inner if Path(folder, name).is_symlink()]
        if (count := count + len(names)) > MAX_FILES:
            raise InputError(f"{source} holds more than {MAX_FILES:,} files.")
        for path in (Path(folder, name) for name in [*names, *(f"{n}.ipynb" for n in links)]):
            relative = os.fsencode(path.relative_to(source).as_posix()).decode(errors="replace")
            yield PurePosixPath(unicodedata.normalize("NFC", relative)), partial(_read_file, path)


def _read_file(path: Path) -> bytes:
    if path.is_symlink() or not path.is_file():
        raise InputError("it is a link or a special file, and those are never followed")
    _refuse_large(path.suffix, path.stat().st_size)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(error.strerror)) from error


def _refuse_large(suffix: str, size: int) -> None:
    limit = bundle.MAX_BYTES if suffix.lower() == ".zip" else MAX_NOTEBOOK_BYTES
    if size > limit:
        raise InputError(f"it is larger than {limit // 2**20} MB")
