"""Tells which of a course's notebooks a handed-in one is, by its content before its name."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from dispatchlab.errors import InputError
from dispatchlab.lessons.cells import digest, grade_id, metadata_of, source_of
from dispatchlab.lessons.check_calls import check_calls
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import learner_copy, lesson_names
from dispatchlab.lessons.names import defined_in
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.intake.naming import names_found_in

# A notebook may share this many signs with a lesson that it has nothing to do with.
_BY_CHANCE = 3


class WorkOfAnotherKind(InputError):
    """The error for a sound notebook that is none of the course's."""


class Place(NamedTuple):
    """A notebook's place in the course. What is not known is empty."""

    assignment: str = ""
    notebook: str = ""


class Recogniser:
    """A course's notebooks, known by their cells' ids, text and definitions, whichever survive."""

    def __init__(self, handouts: Mapping[str, Mapping[str, Handout]]) -> None:
        self._handouts = {
            Place(assignment, name): handout
            for assignment, notebooks in handouts.items()
            for name, handout in notebooks.items()
        }

    @functools.cached_property
    def _signs(self) -> dict[Place, set[str]]:
        return {place: _signs(handout.notebook) for place, handout in self._handouts.items()}

    @functools.cached_property
    def _signs_of_other_lessons(self) -> dict[str, set[str]]:
        """Our lessons define some of the same names, so one could pass for another."""
        held = {place.assignment for place in self._handouts}
        return {name: _signs(learner_copy(name)) for name in lesson_names() if name not in held}

    def place_of(self, notebook: JsonObject, path: str) -> Place:
        """Find a notebook's place. Between notebooks that are much alike, its path decides."""
        signs = _signs(notebook)
        shared = {place: len(signs & known) for place, known in self._signs.items()}
        most = max(shared.values(), default=0)
        for name, known in self._signs_of_other_lessons.items():
            if len(signs & known) > max(2 * most, _BY_CHANCE):
                raise WorkOfAnotherKind(f"it is {name}, which is not graded here")
        if most == 0:
            stated = str(metadata_of(notebook, "dispatchlab").get("lesson"))
            if Place(stated, stated) in shared:
                return Place(stated, stated)
            raise WorkOfAnotherKind("it holds none of this course's lessons")
        plausible = [place for place, count in shared.items() if 2 * count >= most]
        ranks = {place: (*self._agreement(place, path), shared[place]) for place in plausible}
        best = [place for place in plausible if ranks[place] == max(ranks.values())]
        if len(best) > 1:
            listed = " or ".join(f"{place.assignment}/{place.notebook}" for place in best[:4])
            raise InputError(f"it could be {listed}. Put it in a folder named for its assignment")
        return best[0]

    def place_by_name(self, path: str) -> Place:
        """Find the place of a file that cannot be read, as far as its path tells."""
        ranks = {place: self._agreement(place, path) for place in self._handouts}
        best = [
            place for place in ranks if any(ranks[place]) and ranks[place] == max(ranks.values())
        ]
        if len({place.assignment for place in best}) != 1:
            return Place()
        return best[0] if len(best) == 1 else Place(best[0].assignment)

    def _agreement(self, place: Place, path: str) -> tuple[bool, bool]:
        """Say whether a path names this assignment, and whether its file names this notebook."""
        *folders, file_name = path.split("/")
        names = {known.assignment for known in self._handouts}
        # The innermost folder counts, since a student's id may be like an assignment's name.
        of_folders = filter(None, (names_found_in(folder, names) for folder in reversed(folders)))
        assignments = [*next(of_folders, []), *names_found_in(file_name, names)]
        notebooks = names_found_in(file_name, {known.notebook for known in self._handouts})
        return place.assignment in assignments, place.notebook in notebooks


def _signs(notebook: JsonObject) -> set[str]:
    signs = set()
    for cell in notebook["cells"]:
        source = source_of(cell)
        signs |= {f"id {grade_id(cell) or cell.get('id')}", f"text {digest(source)}"}
        if cell.get("cell_type") != "markdown":
            signs |= {f"checks {call.exercise}" for call in check_calls(source)}
            signs |= {f"defines {name}" for name in defined_in(source)}
    return signs - {"id given-setup", "id None", f"text {digest('')}"}
