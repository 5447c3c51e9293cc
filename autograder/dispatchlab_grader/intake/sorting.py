"""Sorts the files of a download by who sent them, and each sender's into submissions."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from dispatchlab.lessons.material import INDEX
from dispatchlab_grader.intake.examining import Found, examine, unreadable
from dispatchlab_grader.intake.files import Files
from dispatchlab_grader.intake.layouts import NAMES_NOBODY, Layout
from dispatchlab_grader.intake.naming import is_only_a_version, is_work
from dispatchlab_grader.intake.platforms import Owner
from dispatchlab_grader.intake.recognition import Recogniser
from dispatchlab_grader.intake.submissions import Candidate, Handouts, Submission, submissions_of
from dispatchlab_grader.term.identity import Identity, safe_id


@dataclass
class HandIn:
    """All that one sender has in one download."""

    identity: Identity
    submissions: list[Submission]


@dataclass
class Download:
    """A download after sorting. `ignored` has the files that are part of no submission."""

    hand_ins: list[HandIn] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


class Sorter:
    """The sorter of one course's downloads.

    Args:
        handouts: The course's notebooks, by assignment and name.
        is_known: Says whether the course has a student with an id.
    """

    def __init__(self, handouts: Handouts, is_known: Callable[[str], bool]) -> None:
        self._handouts = handouts
        self._names = {*handouts, *(name for notebooks in handouts.values() for name in notebooks)}
        self._recogniser = Recogniser(handouts)
        self._is_known = is_known

    def sort(self, files: Files, name: str = "") -> Download:
        """Sort a class's folder or zip. Its own `name` counts if that is a student's id."""
        found = examine(files, self._recogniser)
        places = {
            path: {each.place for each in held if not each.problem} for path, held in found.items()
        }
        owners = Layout(files, places, self._names, self._is_known).owners()
        for path, owner in owners.items():
            if owner.identity.doubt == NAMES_NOBODY and self._is_known(name):
                owners[path] = replace(owner, identity=Identity({"id": name}))
        return self._sorted(files, found, owners)

    def sort_one_persons(self, files: Files, identity: Identity) -> list[Submission]:
        owners = {path: Owner(identity, path) for path in files}
        download = self._sorted(files, examine(files, self._recogniser), owners)
        return [each for hand_in in download.hand_ins for each in hand_in.submissions]

    def _sorted(
        self,
        files: Files,
        found: Mapping[PurePosixPath, list[Found]],
        owners: Mapping[PurePosixPath, Owner],
    ) -> Download:
        senders: dict[str, list[Candidate]] = defaultdict(list)
        own_files: dict[object, Files] = defaultdict(dict)
        strays: dict[object, Candidate] = {}
        with_work, file_names = set(), _file_names_by_typed_id(found, owners)
        for path, owner in sorted(owners.items(), key=lambda p: (p[1].attachment or 0, p[0])):
            # A loose file has no neighbours, unless they lie in a folder that names nobody.
            is_alone = owner.is_loose and len(owner.inside.parts) == 1
            occasion = path if is_alone else (owner.identity.key, owner.time)
            for each in found.get(path, ()):
                signed = self._signed(owner, each, file_names)
                key = signed.identity.key if signed.identity.ids else _unsigned_key(path, each)
                senders[key].append(Candidate(each, signed, own_files[occasion]))
                with_work.add(occasion)
            if path not in found and owner.inside.parts:
                own_files[occasion][owner.inside] = files[path]
            may_be_their_work = not path.name.startswith(".") and (
                is_work(path) or not owner.is_loose
            )
            if path not in found and owner.identity.ids and may_be_their_work:
                why = "it holds no lesson" if is_work(path) else "it is not a notebook"
                stray = unreadable(files[path], why, self._recogniser, is_foreign=True)
                if occasion not in strays or not strays[occasion].owner.inside.parts:
                    strays[occasion] = Candidate(stray, owner, own_files[occasion])
        for alone in (stray for key, stray in strays.items() if key not in with_work):
            senders[alone.owner.identity.key].append(alone)

        download = Download()
        for candidates in self._of_students(list(senders.values())):
            submissions = list(submissions_of(_meant_for_us(candidates), self._handouts))
            download.hand_ins.append(HandIn(candidates[0].owner.identity, submissions))
        submitted = (each for hand_in in download.hand_ins for each in hand_in.submissions)
        used = {f.label for each in submitted for f in each.all_files().values()}
        used |= {each.label for hand_in in download.hand_ins for each in hand_in.submissions}
        others = (file.label for path, file in files.items() if path.suffix != ".zip")
        download.ignored = sorted(label for label in others if label not in used)
        return download

    def _signed(self, owner: Owner, found: Found, file_names: Mapping[str, set[str]]) -> Owner:
        """Give a loose bundle to the student whom it names, unless its file names another."""
        if not (typed := _typed_id(owner, found)):
            return owner
        named = owner.identity.first_id
        if named in file_names[typed] and (self._is_known(named) or len(file_names[typed]) > 1):
            doubt = f"Its name says {named}, but the id that was typed in it is {typed}."
            return replace(owner, identity=Identity(doubt=doubt))
        return replace(owner, identity=Identity({"id": typed}))

    def _of_students(self, senders: list[list[Candidate]]) -> list[list[Candidate]]:
        """Leave out what is no student's. In a class, a folder with only a PDF is a student's."""
        students = [candidates for candidates in senders if self._shows_a_student(candidates)]
        if 2 * len(students) < len(senders):
            return students
        return [c for c in senders if c[0].owner.identity.ids or self._shows_a_student(c)]

    def _shows_a_student(self, candidates: list[Candidate]) -> bool:
        owner = candidates[0].owner
        is_named_by_a_system = owner.time or owner.identity.ids.keys() - {"id"}
        if is_named_by_a_system or self._is_known(owner.identity.first_id):
            return True
        return any(
            not found.is_foreign
            or found.place.assignment
            or (found.manifest and owner.identity.ids)
            for found in (candidate.found for candidate in candidates)
        )


def _typed_id(owner: Owner, found: Found) -> str:
    typed = found.manifest.student.strip() if found.manifest and owner.is_loose else ""
    return typed and safe_id(typed)


def _file_names_by_typed_id(
    found: Mapping[PurePosixPath, list[Found]], owners: Mapping[PurePosixPath, Owner]
) -> dict[str, set[str]]:
    """Give the names of the loose bundles with each id, where they could be other people's."""
    names = defaultdict(set)
    for path, (first, *_) in found.items():
        typed, named = _typed_id(owners[path], first), owners[path].identity.first_id
        if typed and not is_only_a_version(named) and not _holds(named, typed):
            names[typed].add(named)
    return names


def _holds(file_name: str, typed: str) -> bool:
    """`export` makes `a_b.zip` of the id `a b`, and a student may add to that."""
    first, second = (re.sub(r"[\W_]+", " ", text).casefold() for text in (file_name, typed))
    return f" {second} " in f" {first} "


def _unsigned_key(path: PurePosixPath, found: Found) -> str:
    """Work that names nobody goes together only if it came in one bundle or zip."""
    is_unpacked = found.manifest and not found.member
    return repr(found.manifest) if is_unpacked else str(path)


def _meant_for_us(candidates: list[Candidate]) -> list[Candidate]:
    """Leave out the other notebooks that lie beside a student's work, such as the index."""
    sound = {(c.owner.time, c.found.place.assignment) for c in candidates if not c.found.problem}
    sound |= {(time, "") for time, _ in sound}
    meant = [
        c
        for c in candidates
        if not c.found.is_foreign or (c.owner.time, c.found.place.assignment) not in sound
    ]
    return [candidate for candidate in meant if candidate.path.name != INDEX] or meant
