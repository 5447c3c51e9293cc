"""Matches a learner's cells to the handout's, however they were moved, copied or stripped."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from dispatchlab.lessons.cells import (
    digest,
    grade_id,
    is_code,
    is_untouched_course_cell,
    metadata_of,
    role_of,
    source_of,
)
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.names import DEFINITIONS, names_in, parse_cell
from dispatchlab.starters import is_starter
from dispatchlab.transcript import JsonObject


@dataclass(eq=False)
class Slot:
    """The place of one of the handout's cells in a learner's notebook.

    Attributes:
        reference: The cell as it was handed out.
        answer_name: The name that the cell must define, if it is an answer and that is known.
        copies: The learner's versions of the cell. There is one, unless it was deleted or copied.
        followers: The cells that the learner added after it.
    """

    reference: JsonObject
    answer_name: str | None = None
    copies: list[JsonObject] = field(default_factory=list)
    followers: list[JsonObject] = field(default_factory=list)

    @property
    def edited(self) -> list[JsonObject]:
        """The copies that hold more than the course wrote, in this version or an earlier one."""
        handed_out = digest(source_of(self.reference))
        changed = (cell for cell in self.copies if digest(source_of(cell)) != handed_out)
        return [cell for cell in changed if not _is_the_courses(cell)]

    @property
    def answer(self) -> JsonObject | None:
        """The last copy that was attempted, or else the last that was changed at all."""
        changed = self.edited
        defining = [cell for cell in changed if self.is_defined_by(source_of(cell))]
        attempted = [cell for cell in defining if self.is_answered_by(source_of(cell))]
        candidates = attempted or defining or changed
        return candidates[-1] if candidates else None

    def is_defined_by(self, source: str) -> bool:
        return self.answer_name in names_in(source).bound

    def is_answered_by(self, source: str) -> bool:
        """Say whether some code defines this slot's answer, as more than a starter."""
        if not self.is_defined_by(source):
            return False
        tree = parse_cell(source)
        definitions = [
            node for node in (tree.body if tree else ()) if isinstance(node, DEFINITIONS)
        ]
        own = [node for node in definitions if node.name == self.answer_name]
        return not (own and is_starter(own[-1]))


def align(cells: list[JsonObject], handout: Handout) -> list[Slot]:
    """Give a slot for each cell of the handout, after one that stands for the top of the page."""
    top = Slot({"cell_type": "markdown", "metadata": {}, "source": ""})
    slots = [top, *(Slot(c, handout.answer_names.get(grade_id(c))) for c in handout.cells)]
    by_grade_id = {grade_id(s.reference): s for s in slots if grade_id(s.reference)}
    by_cell_id = {s.reference["id"]: s for s in slots if "id" in s.reference}
    by_text = defaultdict(list)
    for slot in slots[1:]:
        by_text[digest(source_of(slot.reference))].append(slot)
    labelled = [by_grade_id.get(grade_id(c)) or by_cell_id.get(str(c.get("id"))) for c in cells]
    current = top
    for cell, found in zip(cells, labelled, strict=True):
        if found is None and source_of(cell).strip():
            alike = by_text.get(digest(source_of(cell)), [])
            found = _likeliest(alike, labelled, slots[slots.index(current) :])
        if found:
            found.copies.append(cell)
            current = found
        elif not _is_the_courses(cell):
            current.followers.append(cell)
    _recover_unlabelled_answers(slots)
    return slots


def _likeliest(alike: list[Slot], labelled: list[Slot | None], ahead: list[Slot]) -> Slot | None:
    """Choose among the slots whose text equals that of a cell with no label."""
    free = [slot for slot in alike if not slot.copies and slot not in labelled]
    free_ahead = [slot for slot in free if slot in ahead]
    # A second starter must not pass for the learner's own code, where it would hide their answer.
    starters = [slot for slot in alike if role_of(slot.reference) == "answer"]
    return next(iter(free_ahead or free or starters), None)


def _is_the_courses(cell: JsonObject) -> bool:
    original = metadata_of(cell, "dispatchlab").get("original")
    return is_untouched_course_cell(cell) or original == digest(source_of(cell))


def _recover_unlabelled_answers(slots: list[Slot]) -> None:
    """Find each missing answer by the name that it defines, or else by where it stands."""
    missing = [(before, slot) for before, slot in pairwise(slots) if not slot.copies]
    for before, slot in missing:
        for other in slots if slot.answer_name else ():
            for cell in list(other.followers):
                # Markdown counts only where the answer cell should be: elsewhere it is a note.
                if (is_code(cell) or other is before) and slot.is_defined_by(source_of(cell)):
                    other.followers = [kept for kept in other.followers if kept is not cell]
                    slot.copies.append(cell)
    for before, slot in missing:
        is_nameless_answer = (
            role_of(slot.reference) in ("answer", "written") and not slot.answer_name
        )
        cell_types = [cell.get("cell_type") for cell in before.followers]
        if is_nameless_answer and cell_types[:1] == [slot.reference["cell_type"]]:
            slot.copies.append(before.followers.pop(0))
