"""Makes submissions of one person's files: each is one try at one assignment."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from dispatchlab.errors import InputError
from dispatchlab.lessons import bundle
from dispatchlab.lessons.alignment import align
from dispatchlab.lessons.cells import grade_id, role_of, source_of
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.reading import parse_notebook
from dispatchlab_grader.intake.examining import Found
from dispatchlab_grader.intake.files import File, Files
from dispatchlab_grader.intake.naming import copy_number, is_a_backup
from dispatchlab_grader.intake.platforms import Owner
from dispatchlab_grader.intake.times import plausible, read_timestamp

Handouts = Mapping[str, Mapping[str, Handout]]

# What nbgrader's exchange puts beside a notebook, for late penalties and returning feedback.
TIMESTAMP, SECRET = "timestamp.txt", "submission_secret.txt"
_NOT_THE_WORK = (TIMESTAMP, SECRET, bundle.MANIFEST.name)
_MAX_NAME_BYTES = 255


@dataclass
class Submission:
    """One try at one assignment, as a download holds it. An `Attempt` is its stored form.

    Attributes:
        assignment: Empty when that cannot be told.
        label: Its main file.
        notebooks: Each readable notebook, by its name in the course. With none, nothing is graded.
        files: The student's other files, by their paths beside the notebooks.
        unknown_zone: The name of its time's zone, if that does not say which zone it is.
    """

    assignment: str
    label: str = ""
    notebooks: dict[str, File] = field(default_factory=dict)
    damaged: list[str] = field(default_factory=list)
    files: dict[str, File] = field(default_factory=dict)
    digest: str = ""
    time: datetime | None = None
    attachment: int | None = None
    is_marked_late: bool = False
    unknown_zone: str = ""
    secret: str = ""
    notes: list[str] = field(default_factory=list)
    needs_a_look: bool = False

    def all_files(self) -> dict[str, File]:
        return self.files | {f"{name}.ipynb": file for name, file in self.notebooks.items()}

    def essence(self) -> str:
        """Hash what could bear on a mark, which outputs and an editor's metadata do not."""
        parts: list[object] = [(name, _digest(file)) for name, file in sorted(self.files.items())]
        for name, file in self.notebooks.items():
            cells = parse_notebook(file.read())["cells"]
            written = [cell for cell in cells if source_of(cell).strip() or grade_id(cell)]
            parts += [(name, grade_id(c), c.get("cell_type"), source_of(c)) for c in written]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()


@dataclass
class Candidate:
    """A notebook with its owner, and that person's other files, by paths that compare with its."""

    found: Found
    owner: Owner
    neighbours: Files

    @property
    def path(self) -> PurePosixPath:
        return self.found.member or self.owner.inside

    def beside(self) -> dict[str, File]:
        folder = self.path.parent
        files = self.found.beside if self.found.member else self.neighbours
        inside = (path for path in files if path.is_relative_to(folder) and path != folder)
        return {str(path.relative_to(folder)): files[path] for path in inside}

    def companion(self, name: str) -> str:
        """Read a file that the exchange left. One in a student's own zip is not the exchange's."""
        folders = self.owner.inside.parents
        file = next(filter(None, (self.neighbours.get(folder / name) for folder in folders)), None)
        try:
            return file.read()[:1000].decode("utf-8-sig", errors="replace") if file else ""
        except InputError:
            return ""

    def timestamp(self) -> str:
        """Give the text of its `timestamp.txt`. On a platform, the student would have made that."""
        is_from_a_platform = self.owner.identity.ids.keys() & {"canvas", "anonymous", "moodle"}
        return "" if is_from_a_platform else self.companion(TIMESTAMP).strip()

    def time(self) -> datetime | None:
        if self.owner.time:
            return self.owner.time
        if stamp := self.timestamp():
            return read_timestamp(stamp)[0]
        return plausible(self.found.manifest.created) if self.found.manifest else None


def submissions_of(candidates: list[Candidate], handouts: Handouts) -> Iterator[Submission]:
    """Give one person's submissions. Where nothing tells their order, the best comes last."""
    tries: dict[tuple[str, datetime | None], list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        tries[candidate.found.place.assignment, candidate.time()].append(candidate)
    for (assignment, _), files in sorted(tries.items(), key=lambda item: not item[0][0]):
        versions = {
            name: _in_order([c for c in files if _is_sound(c, name)], handout)
            for name, handout in handouts.get(assignment, {}).items()
        }
        versions = {name: copies for name, copies in versions.items() if copies}
        broken = [candidate for candidate in files if candidate.found.problem]
        known = handouts.get(assignment, {}).keys() - versions.keys()
        damaged = [c for c in broken if versions and c.found.place.notebook in known]
        for back in range(max(map(len, versions.values()), default=0), 0, -1):
            chosen = {name: copies[-back:][0] for name, copies in versions.items()}
            yield _readable(assignment, chosen, damaged)
        yield from (_unreadable(assignment, c) for c in broken if c not in damaged)


def _is_sound(candidate: Candidate, name: str) -> bool:
    return candidate.found.place.notebook == name and not candidate.found.problem


def _in_order(copies: list[Candidate], handout: Handout) -> list[Candidate]:
    def rank(candidate: Candidate) -> tuple[object, ...]:
        file = candidate.found.file
        slots = align(parse_notebook(file.read())["cells"], handout)
        attempted = sum(
            role_of(s.reference) in ("answer", "written") and bool(s.edited) for s in slots
        )
        # Stock nbgrader grades only the file with the very name, and none in a subfolder.
        its_name = f"{candidate.found.place.notebook}.ipynb"
        is_stocks = handout.is_plain and candidate.path.name == its_name
        attachment, height = candidate.owner.attachment or 0, -len(candidate.path.parts)
        if is_stocks:
            return attachment, True, height, attempted, file.label
        return attachment, False, attempted, height, copy_number(file.label), file.label

    return sorted(copies, key=rank) if len(copies) > 1 else copies


def _started(assignment: str, candidates: list[Candidate]) -> Submission:
    last = max(candidates, key=lambda candidate: candidate.owner.attachment or 0)
    return Submission(
        assignment,
        last.found.file.label,
        time=last.time(),
        attachment=last.owner.attachment,
        is_marked_late=last.owner.is_marked_late,
        unknown_zone=read_timestamp(last.timestamp())[1],
        secret=last.companion(SECRET),
    )


def _readable(
    assignment: str, chosen: Mapping[str, Candidate], damaged: list[Candidate]
) -> Submission:
    submission = _started(assignment, list(chosen.values()))
    submission.damaged = sorted({candidate.found.place.notebook for candidate in damaged})
    submission.notes = [candidate.found.problem for candidate in damaged]
    for name, candidate in chosen.items():
        submission.notebooks[name] = candidate.found.file
        submission.files |= candidate.beside()
    for name in list(submission.files):
        if name in _NOT_THE_WORK or is_a_backup(PurePosixPath(name)):
            del submission.files[name]
    stamp = next(iter(chosen.values())).timestamp()
    if stamp and submission.time is None:
        submission.notes.append(
            f"{TIMESTAMP} holds {stamp[:40]!r}, and not a time such as 2027-02-01 23:59."
        )
        submission.needs_a_look = True
    _read_through(submission)
    return submission


def _unreadable(assignment: str, candidate: Candidate) -> Submission:
    submission, file = _started(assignment, [candidate]), candidate.found.file
    submission.notes = [candidate.found.problem]
    try:
        submission.digest = _digest(file)
        submission.files["unreadable"] = file
    except InputError:
        submission.digest = f"{file.label} {file.size}"
    return submission


def _read_through(submission: Submission) -> None:
    """Hash a submission, and leave out the files that cannot be put beside its notebooks."""
    hashes: dict[str, str] = {}
    size, left_out = 0, []
    for name, file in sorted(submission.all_files().items(), key=_notebooks_then_shallow):
        try:
            _require_room(PurePosixPath(name), hashes, size + file.size)
            hashes[name] = _digest(file)
            size += file.size
        except InputError as error:
            submission.files.pop(name, None)
            left_out.append(f"{file.label} was left out: {error}.")
    if left_out:
        more = f" So were {len(left_out) - 1} more files." if len(left_out) > 1 else ""
        submission.notes.append(left_out[0] + more)
        submission.needs_a_look = True
    submission.digest = hashlib.sha256(ascii(sorted(hashes.items())).encode()).hexdigest()


def _digest(file: File) -> str:
    return hashlib.sha256(file.read()).hexdigest()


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
