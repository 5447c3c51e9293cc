"""Whose each file of a download is, from its place and name in the layouts that classes hand in."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal

from dispatchlab_grader.intake.files import Files
from dispatchlab_grader.intake.naming import is_only_a_version, person_in
from dispatchlab_grader.intake.platforms import Blackboard, Owner, on_canvas, on_moodle
from dispatchlab_grader.intake.recognition import Place
from dispatchlab_grader.term.identity import Identity, safe_id

NAMES_NOBODY = "Its name does not say whose work it is."
# This many differently named copies of one notebook in a folder are hardly one student's.
_A_CROWD = 3


class Layout:
    """The layout of one folder or zip.

    Args:
        places: For each file that is a notebook or a zip, which of the course's notebooks it holds.
        names: Those of the course's assignments and notebooks.
        is_known: Says whether the course has a student with an id.
    """

    def __init__(
        self,
        files: Files,
        places: Mapping[PurePosixPath, set[Place]],
        names: Collection[str],
        is_known: Callable[[str], bool],
    ) -> None:
        self._files = files
        self._places = places
        self._names = names
        self._is_known = is_known
        self._blackboard = Blackboard(files, names, is_known)

    def owners(self) -> dict[PurePosixPath, Owner]:
        return dict(self._in_a_class(list(self._files), depth=0))

    def _in_a_class(
        self, paths: list[PurePosixPath], depth: int
    ) -> Iterator[tuple[PurePosixPath, Owner]]:
        """Give the owners of the files in a folder that holds many students' work."""
        folders = defaultdict(list)
        for path in paths:
            if owner := self._on_a_platform(path.parts[depth:]):
                yield path, owner
            elif len(path.parts) == depth + 1:
                yield path, self._of_a_loose_file(path)
            else:
                folders[path.parts[depth]].append(path)
        is_alone = len({path.parts[depth] for path in paths if path in self._places}) == 1
        for name, inside in folders.items():
            kind = self._kind_of_folder(name, inside, depth + 1, is_alone)
            if kind == "class":
                yield from self._in_a_class(inside, depth + 1)
                continue
            doubt = f"The folder {name} could be one student's, or hold the work of several."
            identity = (
                Identity({"id": safe_id(name)}) if kind == "student" else Identity(doubt=doubt)
            )
            for path in inside:
                yield path, Owner(identity, PurePosixPath(*path.parts[depth + 1 :]))

    def _on_a_platform(self, parts: tuple[str, ...]) -> Owner | None:
        if (owner := on_moodle(parts)) or len(parts) > 1:
            return owner
        return self._blackboard.owner_of(parts[0]) or on_canvas(parts[0], self._names)

    def _of_a_loose_file(self, path: PurePosixPath) -> Owner:
        person = self._person_in(path.name, path)
        identity = Identity({"id": safe_id(person)}) if person else Identity(doubt=NAMES_NOBODY)
        owner = Owner(identity, PurePosixPath(path.name), is_loose=True)
        # A folder that names nobody, such as `work`, still holds files that go together.
        return owner if person else replace(owner, inside=path)

    def _kind_of_folder(
        self, name: str, paths: list[PurePosixPath], depth: int, is_alone: bool
    ) -> Literal["student", "class", "unclear"]:
        """Tell what a folder holds. One that `is_alone` may only wrap the class, as in a zip."""
        work = [path for path in paths if path in self._places]
        owners = [owner for path in work if (owner := self._on_a_platform(path.parts[depth:]))]
        if self._is_known(name):
            return "student"
        if not person_in(name, self._names):
            return "class"
        if owners and (is_alone or any(owner.attachment is None for owner in owners)):
            return "class"
        if len({owner.identity.first_id for owner in owners}) > 1:
            return "class"
        named = {path: self._person_in(path.parts[depth], path) for path in work}
        named = {path: person for path, person in named.items() if not is_only_a_version(person)}
        people = set(named.values())
        if people and all(map(self._is_known, people)):
            return "class"
        by_place = defaultdict(set)
        for path, person in named.items():
            for place in self._places[path]:
                by_place[place].add(person)
        most_for_one_notebook = max(map(len, by_place.values()), default=0)
        if not is_alone:
            return "unclear" if most_for_one_notebook >= _A_CROWD else "student"
        is_all_folders = all(len(path.parts) > depth + 1 for path in work)
        if most_for_one_notebook > 1 or (people and is_all_folders):
            return "class"
        if len(people) > 1:
            return "unclear" if all(self._places[path] for path in named) else "class"
        return "student"

    def _person_in(self, name: str, path: PurePosixPath) -> str:
        """Give the person that a name could be. `topic.ipynb` of `02_topic` is nobody."""
        person = person_in(name, self._names)
        topics = {place.assignment.lstrip("0123456789_") for place in self._places.get(path, ())}
        rest = person_in(person, topics - {""})
        is_a_topic = rest != person and is_only_a_version(rest)
        return "" if is_a_topic and not self._is_known(person) else person
