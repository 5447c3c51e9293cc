"""Sorts the handed-in files into one submission for each student and assignment."""

import functools
import hashlib
import io
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from dispatchlab.archives import Archive
from dispatchlab.errors import InputError
from dispatchlab.lessons import bundle
from dispatchlab.lessons.alignment import align
from dispatchlab.lessons.cells import role_of
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import INDEX
from dispatchlab.lessons.reading import parse_notebook
from dispatchlab_grader.intake import layouts
from dispatchlab_grader.intake.files import File, Files, members_of
from dispatchlab_grader.intake.layouts import Owner
from dispatchlab_grader.intake.recognition import NOT_OF_THIS_COURSE, Place, Recogniser

# What nbgrader's exchange puts beside a notebook, for late penalties and returning feedback.
COMPANIONS = ("timestamp.txt", "submission_secret.txt")
_MAX_NAME_BYTES = 255


@dataclass
class Submission:
    """What one student handed in for one assignment.

    Attributes:
        assignment: Empty when that cannot be told.
        notebooks: Each readable notebook, by its name in the course. With none, nothing is graded.
        damaged: The notebooks that were handed in, but cannot be read.
        files: The student's other files, by their paths beside the notebooks.
        needs_a_look: Whether one of the `notes` calls for the instructor.
        digest: A hash of the notebooks and the files.
    """

    student: str
    assignment: str
    notebooks: dict[str, File] = field(default_factory=dict)
    damaged: set[str] = field(default_factory=set)
    files: dict[str, File] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    needs_a_look: bool = False
    digest: str = ""

    def all_files(self) -> dict[str, File]:
        return self.files | {f"{name}.ipynb": file for name, file in self.notebooks.items()}


@dataclass
class _Candidate:
    """A file that may be a student's notebook.

    Attributes:
        neighbours: The same student's other files, by paths that compare with `owner.inside`.
        problem: Why it cannot be graded, if it cannot.
    """

    owner: Owner
    file: File
    neighbours: Files
    place: Place = field(default_factory=Place)
    problem: str = ""


class Intake:
    """The sorting of one folder or zip.

    Args:
        handouts: The course's notebooks, by assignment and name.
        student: If given, all of the files are this student's.
        is_stored: Whether the paths are known to be `STUDENT/ASSIGNMENT/FILE`.
    """

    def __init__(
        self,
        files: Files,
        handouts: Mapping[str, Mapping[str, Handout]],
        student: str = "",
        is_stored: bool = False,
    ) -> None:
        self._files = files
        self._handouts = handouts
        self._names = {*handouts, *(name for notebooks in handouts.values() for name in notebooks)}
        self._recogniser = Recogniser(handouts)
        self._student = student
        self._is_stored = is_stored
        self._used: set[File] = set()
        self._others: list[File] = []

    @property
    def ignored(self) -> list[str]:
        """The files that are part of no submission, once `submissions` has been called."""
        return [file.label for file in self._others if file not in self._used]

    def submissions(self) -> list[Submission]:
        found: dict[str, list[_Candidate]] = defaultdict(list)
        own_files: dict[str, Files] = defaultdict(dict)
        strays: dict[str, _Candidate] = {}
        for path, owner in sorted(self._owners().items(), key=lambda p: (p[1].order, p[0])):
            neighbours = own_files[owner.student] if owner.is_certain else {}
            candidate = _Candidate(owner, self._files[path], neighbours)
            if work := self._work_in(candidate, path):
                for item in work:
                    found[item.owner.student].append(item)
                continue
            neighbours[owner.inside] = candidate.file
            self._others.append(candidate.file)
            if owner.is_certain or layouts.is_work(path):
                strays.setdefault(owner.student, candidate)
        for student, stray in strays.items():
            is_a_zip = layouts.is_work(stray.owner.inside)
            why = "it holds no lesson" if is_a_zip else "it is not a notebook"
            found.setdefault(student, [self._unreadable(stray, why)])
        return [each for student in sorted(found) for each in self._of_one(student, found[student])]

    def _owners(self) -> dict[PurePosixPath, Owner]:
        if self._student:
            return {path: Owner(self._student, path) for path in self._files}
        if self._is_stored:
            return {
                path: Owner(path.parts[0], PurePosixPath(*path.parts[1:])) for path in self._files
            }
        depth = layouts.wrapper_depth(self._files, self._names)
        return {
            path: layouts.owner_of(path.parts[depth:] or (path.name,), self._names)
            for path in self._files
        }

    def _work_in(self, candidate: _Candidate, path: PurePosixPath) -> list[_Candidate]:
        if path.suffix.lower() == ".zip":
            return self._unpacked(candidate)
        return [self._examined(candidate)] if layouts.is_work(path) else []

    def _examined(self, candidate: _Candidate) -> _Candidate:
        try:
            notebook = parse_notebook(candidate.file.read())
            return replace(
                candidate, place=self._recogniser.place_of(notebook, candidate.file.label)
            )
        except InputError as error:
            return self._unreadable(candidate, str(error))

    def _unreadable(self, candidate: _Candidate, why: str) -> _Candidate:
        label = candidate.file.label
        place = self._recogniser.place_by_name(label)
        return replace(candidate, place=place, problem=f"{label}: {why.rstrip('.')}.")

    def _unpacked(self, zipped: _Candidate) -> list[_Candidate]:
        """Give the notebooks in a learner's bundle, or in a zip that a student made."""
        owner = zipped.owner
        try:
            archive = _opened(zipped.file)
            if is_a_bundle := bundle.MANIFEST in archive.files:
                manifest = bundle.read_manifest(archive, "it")
                student = owner.student if owner.is_certain else manifest.student or owner.student
                order = owner.order or manifest.created.timestamp()
                owner = Owner(layouts.safe_id(student), owner.inside, order=order)
        except InputError as error:
            return [self._unreadable(zipped, str(error))]
        members = members_of(
            archive, lambda path: _opened(zipped.file).read(path), f"{zipped.file.label}/"
        )
        notebooks = {
            path: file for path, file in members.items() if path.suffix.lower() == ".ipynb"
        }
        others = {path: file for path, file in members.items() if path not in notebooks}
        inside = [
            self._examined(_Candidate(replace(owner, inside=path), file, others))
            for path, file in notebooks.items()
            if bundle.BACKUPS not in path.parts
        ]
        if is_a_bundle and not inside:
            return [self._unreadable(replace(zipped, owner=owner), "it holds no lesson")]
        return inside

    def _of_one(self, student: str, candidates: list[_Candidate]) -> list[Submission]:
        by_assignment: dict[str, list[_Candidate]] = defaultdict(list)
        for candidate in candidates:
            by_assignment[candidate.place.assignment].append(candidate)
        unplaced = by_assignment.pop("", []) if any(by_assignment) else []
        unplaced = [each for each in unplaced if each.owner.inside.name != INDEX]
        return [
            self._submission(student, assignment, [*theirs, *unplaced])
            for assignment, theirs in by_assignment.items()
        ]

    def _submission(
        self, student: str, assignment: str, candidates: list[_Candidate]
    ) -> Submission:
        submission = Submission(student, assignment)
        problems = [candidate for candidate in candidates if candidate.problem]
        submission.notes = [candidate.problem for candidate in problems]
        # A file that could not be opened may be the one that the student meant.
        submission.needs_a_look = any(NOT_OF_THIS_COURSE not in note for note in submission.notes)
        for name in self._handouts.get(assignment, ()):
            versions = [c for c in candidates if c.place.notebook == name and not c.problem]
            if versions:
                self._add_notebook(submission, name, versions)
            elif any(candidate.place.notebook == name for candidate in problems):
                submission.damaged.add(name)
        if layouts.names_nobody(student, self._names) and not self._is_stored:
            submission.notes.append(
                f"The name {candidates[0].file.label} does not say whose work it is."
            )
            submission.needs_a_look = True
        self._read_through(submission)
        return submission

    def _add_notebook(self, submission: Submission, name: str, versions: list[_Candidate]) -> None:
        *passed_over, chosen = sorted(versions, key=self._rank) if len(versions) > 1 else versions
        submission.notebooks[name] = chosen.file
        if passed_over:
            others = ", ".join(other.file.label for other in passed_over)
            submission.notes.append(
                f"{len(versions)} versions were handed in: {chosen.file.label} was graded, "
                f"not {others} (the latest, or else the most complete)."
            )
        folder = chosen.owner.inside.parent
        for path, file in chosen.neighbours.items():
            if path.is_relative_to(folder) and path != folder:
                submission.files[str(path.relative_to(folder))] = file

    def _rank(self, candidate: _Candidate) -> tuple[object, ...]:
        assignment, name = candidate.place
        handout = self._handouts[assignment][name]
        slots = align(parse_notebook(candidate.file.read())["cells"], handout)
        attempted = sum(
            role_of(s.reference) in ("answer", "written") and bool(s.edited) for s in slots
        )
        # Stock nbgrader grades only the file with the very name.
        is_stocks = handout.is_plain and candidate.owner.inside.name == f"{name}.ipynb"
        label = candidate.file.label
        return candidate.owner.order, is_stocks, attempted, layouts.copy_number(label), label

    def _read_through(self, submission: Submission) -> None:
        """Hash a submission, and leave out the files that cannot be put beside its notebooks."""
        hashes: dict[str, str] = {}
        size, left_out = 0, []
        for name, file in sorted(submission.all_files().items(), key=_notebooks_then_shallow):
            try:
                _require_room(PurePosixPath(name), hashes, size + file.size)
                hashes[name] = hashlib.sha256(file.read()).hexdigest()
                size += file.size
                self._used.add(file)
            except InputError as error:
                submission.files.pop(name, None)
                left_out.append(f"{file.label} was left out: {error}.")
        if left_out:
            more = f" So were {len(left_out) - 1} more files." if len(left_out) > 1 else ""
            submission.notes.append(left_out[0] + more)
            submission.needs_a_look = True
        submission.digest = hashlib.sha256(repr(sorted(hashes.items())).encode()).hexdigest()


@functools.lru_cache(maxsize=2)
def _opened(zipped: File) -> Archive:
    return Archive(io.BytesIO(zipped.read()), "it", bundle.MAX_FILES, bundle.MAX_BYTES)


def _notebooks_then_shallow(item: tuple[str, File]) -> tuple[bool, int, str]:
    name, _ = item
    return not name.endswith(".ipynb"), name.count("/"), name


def _require_room(path: PurePosixPath, taken: Mapping[str, str], size: int) -> None:
    if len(taken) >= bundle.MAX_FILES or size > bundle.MAX_BYTES:
        limit = f"{bundle.MAX_FILES:,} files and {bundle.MAX_BYTES // 2**20} MB"
        raise InputError(f"a submission holds at most {limit}")
    is_too_long = any(len(part.encode(errors="replace")) > _MAX_NAME_BYTES for part in path.parts)
    if is_too_long or len(str(path)) > 1000 or any(str(parent) in taken for parent in path.parents):
        raise InputError("no file can have that path")
