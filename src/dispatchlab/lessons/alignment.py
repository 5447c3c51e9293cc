"""Matches a learner's cells to the lesson's, however they were moved, copied or stripped."""

from collections import defaultdict
from dataclasses import dataclass, field

from dispatchlab.lessons.cells import (
    digest,
    grade_id,
    is_untouched_course_cell,
    metadata_of,
    role_of,
    source_of,
)
from dispatchlab.lessons.names import names_in
from dispatchlab.lessons.reading import answer_names
from dispatchlab.transcript import JsonObject

STARTER_LINE = "raise NotImplementedError()"


@dataclass
class Slot:
    """A cell of the lesson, the learner's copies of it, and their own cells that come after it."""

    reference: JsonObject
    answer_name: str | None = None
    copies: list[JsonObject] = field(default_factory=list)
    followers: list[JsonObject] = field(default_factory=list)

    def is_untouched(self, cell: JsonObject) -> bool:
        """Whether a copy holds only what the course wrote, in this version or an earlier one."""
        own = digest(source_of(cell))
        return own == digest(source_of(self.reference)) or _is_the_courses(cell)

    @property
    def edited(self) -> list[JsonObject]:
        return [cell for cell in self.copies if not self.is_untouched(cell)]

    def is_answered_by(self, cell: JsonObject) -> bool:
        source = source_of(cell)
        is_starter = STARTER_LINE in source and "YOUR CODE HERE" in source
        return self.answer_name in names_in(source).bound and not is_starter

    @property
    def answer(self) -> JsonObject | None:
        """The last copy that was attempted, or else the last that was changed at all."""
        changed = self.edited
        defining = [c for c in changed if self.answer_name in names_in(source_of(c)).bound]
        candidates = [cell for cell in defining if self.is_answered_by(cell)] or defining or changed
        return candidates[-1] if candidates else None


def align(cells: list[JsonObject], lesson: JsonObject) -> list[Slot]:
    """One slot for each cell of the lesson as handed out, after an empty one for the top."""
    names = answer_names(lesson)
    top = Slot({"cell_type": "markdown", "metadata": {}, "source": ""})
    slots = [top, *(Slot(cell, names.get(grade_id(cell))) for cell in lesson["cells"])]
    by_id = {grade_id(s.reference) or s.reference.get("id"): s for s in slots[1:]}
    by_text = defaultdict(list)
    for slot in slots[1:]:
        by_text[digest(source_of(slot.reference))].append(slot)
    current = top
    for cell in cells:
        alike = by_text.get(digest(source_of(cell)), [])
        unclaimed = next(
            (slot for slot in alike if not slot.copies or grade_id(slot.reference)), None
        )
        found = by_id.get(grade_id(cell)) or by_id.get(str(cell.get("id"))) or unclaimed
        if found:
            found.copies.append(cell)
            current = found
        elif not _is_the_courses(cell):
            current.followers.append(cell)
    _recover_unlabelled_answers(slots)
    return slots


def _is_the_courses(cell: JsonObject) -> bool:
    original = metadata_of(cell, "dispatchlab").get("original")
    return is_untouched_course_cell(cell) or original == digest(source_of(cell))


def _recover_unlabelled_answers(slots: list[Slot]) -> None:
    for position, slot in enumerate(slots):
        if slot.copies:
            continue
        if slot.answer_name:
            for other in slots:
                for cell in list(other.followers):
                    if slot.answer_name in _defined_by(cell, expected=other is slots[position - 1]):
                        other.followers = [c for c in other.followers if c is not cell]
                        slot.copies.append(cell)
        elif role_of(slot.reference) == "written":
            before = slots[position - 1].followers
            if before and before[0].get("cell_type") == "markdown":
                slot.copies.append(before.pop(0))


def _defined_by(cell: JsonObject, *, expected: bool) -> frozenset[str]:
    """Markdown counts only where the answer cell should be: elsewhere it is a note."""
    is_code = cell.get("cell_type") == "code"
    return names_in(source_of(cell)).bound if is_code or expected else frozenset()
