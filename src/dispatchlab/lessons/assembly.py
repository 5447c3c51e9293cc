"""Builds the notebook that is graded: the learner's answers inside the course's own cells."""

import re
from dataclasses import dataclass, field
from typing import Literal

from dispatchlab.lessons.alignment import Slot, align
from dispatchlab.lessons.cells import grade_id, role_of, source_of
from dispatchlab.lessons.names import names_in
from dispatchlab.transcript import JsonObject

Kind = Literal["given", "answer", "written", "check", "other", "own"]
_FENCE = re.compile(r"^```\w*[ \t]*$\n?", re.MULTILINE)


@dataclass(eq=False)
class Piece:
    """One cell. `other` is the lesson's prose or demonstration, and `own` is the learner's."""

    kind: Kind
    cell_type: str
    source: str
    reference: JsonObject | None = None
    is_attempted: bool = False
    runs: bool = False

    @property
    def grade_id(self) -> str:
        return grade_id(self.reference) if self.reference else ""


@dataclass
class Assembly:
    pieces: list[Piece] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)

    @property
    def attempted(self) -> set[str]:
        return {piece.grade_id for piece in self.pieces if piece.is_attempted}

    @property
    def learners_code(self) -> list[Piece]:
        return [p for p in self.pieces if p.kind in ("answer", "own") and p.cell_type == "code"]


def assemble(notebook: JsonObject, lesson: JsonObject) -> Assembly:
    """`lesson` is the learner's copy as it was handed out."""
    slots = align(notebook["cells"], lesson)
    assembly = Assembly()
    placed: list[tuple[Slot, Piece]] = []
    for slot in slots:
        if slot is not slots[0]:
            placed.append((slot, _fill(assembly, slot)))
        assembly.pieces += map(_own, slot.followers)
    for slot, piece in placed:
        if slot.answer_name and not (slot.answer and slot.is_answered_by(slot.answer)):
            _adopt_stray_answer(assembly, slot, piece)
    _choose_what_runs(assembly)
    graded = [slot for slot in slots if role_of(slot.reference) != "other"]
    if any(not grade_id(cell) for slot in graded for cell in slot.copies[:1]):
        assembly.repairs.insert(0, "Cell metadata was missing: cells were known by id or content.")
    elif any(
        "schema_version" not in c["metadata"]["nbgrader"] for s in graded for c in s.copies[:1]
    ):
        assembly.repairs.insert(0, "Cell metadata had no schema_version, and was replaced.")
    return assembly


def _own(cell: JsonObject) -> Piece:
    cell_type = cell["cell_type"] if cell.get("cell_type") in ("code", "markdown") else "raw"
    return Piece("own", cell_type, source_of(cell))


def _fill(assembly: Assembly, slot: Slot) -> Piece:
    reference, name = slot.reference, grade_id(slot.reference)
    piece = Piece(role_of(reference), reference["cell_type"], source_of(reference), reference)
    extras = slot.edited
    if name and len(slot.copies) != 1:
        what = "was missing, and was restored" if not slot.copies else "was there more than once"
        counts = ": the last attempted copy counts" if slot.copies and slot.answer_name else ""
        assembly.repairs.append(f"The cell {name} {what}{counts}.")
    if piece.kind in ("answer", "written") and (answer := slot.answer):
        piece.source, piece.is_attempted = source_of(answer), True
        if piece.kind == "answer" and answer.get("cell_type") != "code":
            piece.source = _FENCE.sub("", piece.source)
            assembly.repairs.append(f"The answer {name} was not a code cell, and was made one.")
        # Another copy may hold a helper, but must not redefine the answer.
        others = (cell for cell in extras if cell is not answer)
        extras = [c for c in others if slot.answer_name not in names_in(source_of(c)).bound]
    elif name and extras:
        assembly.repairs.append(f"The locked cell {name} was edited, and was restored.")
        # What was added to it may be an import or an answer. The restored cell has the last word.
        bound = names_in(piece.source).bound
        extras = [cell for cell in extras if names_in(source_of(cell)).bound - bound]
    assembly.pieces += map(_own, extras)
    if name or not extras:
        assembly.pieces.append(piece)
    return piece


def _adopt_stray_answer(assembly: Assembly, slot: Slot, piece: Piece) -> None:
    """The answer cell is still a starter, but the answer may stand in another of their cells."""
    strays = [
        other
        for other in assembly.learners_code
        if other is not piece and slot.is_answered_by({"source": other.source})
    ]
    if strays:
        if piece.is_attempted:
            assembly.pieces.insert(assembly.pieces.index(piece), Piece("own", "code", piece.source))
        piece.source, piece.is_attempted = strays[-1].source, True
        assembly.repairs.append(f"The answer {piece.grade_id} was found in another cell.")


def _choose_what_runs(assembly: Assembly) -> None:
    """Everything but the demonstrations, and of those, any that the learner's code draws on."""
    code = [piece for piece in assembly.pieces if piece.cell_type == "code"]
    for piece in code:
        piece.runs = piece.kind != "other"
    queue = assembly.learners_code
    seen = set(queue)
    for user in queue:
        for name in sorted(names_in(user.source).needed - names_in(user.source).bound):
            binders = [p for p in code if name in names_in(p.source).bound]
            fresh = [p for p in binders if p.kind == "other" and p not in seen]
            if user.kind == "answer" and (helper := _defined_too_late(assembly, user, binders)):
                assembly.pieces.remove(helper)
                assembly.pieces.insert(assembly.pieces.index(user), helper)
                assembly.repairs.append(f"The cell that defines {name} was moved up to its use.")
            for piece in fresh:
                piece.runs = True
            seen.update(fresh)
            queue += fresh


def _defined_too_late(assembly: Assembly, answer: Piece, binders: list[Piece]) -> Piece | None:
    """A helper that the learner ran first, but left below the answer's check."""
    pieces = assembly.pieces
    after = pieces[pieces.index(answer) :]
    check = next((piece for piece in after if piece.kind == "check"), pieces[-1])
    if any(pieces.index(piece) <= pieces.index(check) for piece in binders):
        return None
    return next((piece for piece in binders if piece.kind == "own"), None)
