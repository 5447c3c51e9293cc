"""Builds the notebook that is graded: the learner's answers beside the handout's own tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from dispatchlab.lessons.alignment import Slot, align
from dispatchlab.lessons.cells import (
    Role,
    grade_id,
    is_code,
    is_tagged_to_skip,
    metadata_of,
    role_of,
    source_of,
)
from dispatchlab.lessons.check_calls import CheckCall
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.names import names_in, parse_cell
from dispatchlab.transcript import JsonObject

_FENCE = re.compile(r"^```\w*[ \t]*$\n?", re.MULTILINE)
_EDITABLE = ("answer", "written")


@dataclass(eq=False)
class Piece:
    """One cell of an assembled notebook.

    Attributes:
        kind: The role of the handout's cell, or `own` for a cell that the learner added or edited.
        reference: The handout's cell, unless the piece is the learner's own.
        checks: The calls of `check` in the cell, if it is a test.
        is_attempted: Whether it is an answer that the learner has changed.
        runs: Whether it is run when the notebook is graded.
    """

    kind: Role | Literal["own"]
    cell_type: str
    source: str
    reference: JsonObject | None = None
    checks: Sequence[CheckCall] = ()
    is_attempted: bool = False
    runs: bool = False

    @property
    def grade_id(self) -> str:
        return grade_id(self.reference) if self.reference else ""


@dataclass
class Assembly:
    """A repaired notebook: its cells in the order in which they run, and a note of each repair."""

    handout: Handout
    pieces: list[Piece] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)

    @property
    def attempted(self) -> set[str]:
        return {piece.grade_id for piece in self.pieces if piece.is_attempted}

    @property
    def learners_code(self) -> list[Piece]:
        theirs = (piece for piece in self.pieces if piece.kind in ("own", *_EDITABLE))
        return [piece for piece in theirs if piece.cell_type == "code"]


def assemble(notebook: JsonObject, handout: Handout) -> Assembly:
    """Put a learner's answers and added cells together with the handout's locked cells."""
    slots = align(notebook["cells"], handout)
    assembly = Assembly(handout)
    _note_damaged_metadata(assembly, slots)
    filled = {slot: _fill(assembly, slot) for slot in slots[1:]}
    if handout.is_plain:
        assembly.pieces = _in_the_learners_order(notebook["cells"], filled)
    else:
        assembly.pieces = _in_the_handouts_order(slots[0], filled)
    for slot, piece in filled.items():
        if slot.answer_name and not slot.is_answered_by(piece.source):
            _adopt_stray_answer(assembly, slot, piece)
    return assembly


def _note_damaged_metadata(assembly: Assembly, slots: list[Slot]) -> None:
    graded = (slot for slot in slots if role_of(slot.reference) != "other")
    cells = [slot.copies[0] for slot in graded if slot.copies]
    if not all(map(grade_id, cells)):
        assembly.repairs.append("Cell metadata was missing: cells were known by id or content.")
    elif any("schema_version" not in metadata_of(cell, "nbgrader") for cell in cells):
        assembly.repairs.append("Cell metadata had no schema_version, and was replaced.")


def _fill(assembly: Assembly, slot: Slot) -> Piece:
    """Make the piece for one of the handout's cells, which holds the answer if it takes one."""
    reference, name = slot.reference, grade_id(slot.reference)
    source = assembly.handout.graded_source(reference)
    piece = Piece(role_of(reference), reference["cell_type"], source, reference)
    piece.checks = assembly.handout.checks.get(name, ())
    piece.runs = is_code(reference) and not is_tagged_to_skip(reference)
    if piece.kind == "other":
        return piece
    if not slot.copies:
        assembly.repairs.append(f"The cell {name} was missing, and was restored.")
    elif len(slot.copies) > 1:
        counts = ": the last attempted copy counts" if piece.kind in _EDITABLE else ""
        assembly.repairs.append(f"The cell {name} was there more than once{counts}.")
    if piece.kind not in _EDITABLE:
        if slot.edited:
            assembly.repairs.append(f"The locked cell {name} was edited, and was restored.")
    elif (answer := slot.answer) and not _was_emptied(piece, answer, assembly.handout):
        piece.source, piece.is_attempted = source_of(answer), True
        if is_code(reference) and not is_code(answer):
            piece.source = _FENCE.sub("", piece.source)
            assembly.repairs.append(f"The answer {name} was not a code cell, and was made one.")
    return piece


def _was_emptied(piece: Piece, answer: JsonObject, handout: Handout) -> bool:
    """Say whether an answer for a check has no code left in it, which is no attempt."""
    tree = parse_cell(source_of(answer))
    return piece.kind == "answer" and not handout.is_plain and tree is not None and not tree.body


def _own(cell: JsonObject) -> Piece:
    cell_type = cell["cell_type"] if cell.get("cell_type") in ("code", "markdown") else "raw"
    runs = is_code(cell) and not is_tagged_to_skip(cell)
    return Piece("own", cell_type, source_of(cell), runs=runs)


def _spare_copies(slot: Slot) -> list[JsonObject]:
    """Give an answer's other edited copies, which may hold helpers but must not redefine it."""
    answer = slot.answer
    others = (cell for cell in slot.edited if cell is not answer)
    return [cell for cell in others if not slot.is_defined_by(source_of(cell))]


def _in_the_handouts_order(top: Slot, filled: dict[Slot, Piece]) -> list[Piece]:
    """Lay out the whole handout, with each added cell after the one that it followed."""
    pieces = list(map(_own, top.followers))
    for slot, piece in filled.items():
        if piece.kind == "other":
            pieces += list(map(_own, slot.edited)) or [piece]
        elif piece.kind in _EDITABLE:
            pieces += [*map(_own, _spare_copies(slot)), piece]
        else:
            # What was added to a locked cell may be an import or an answer.
            bound = names_in(piece.source).bound
            additions = [cell for cell in slot.edited if names_in(source_of(cell)).bound - bound]
            pieces += [*map(_own, additions), piece]
        pieces += map(_own, slot.followers)
    return pieces


def _in_the_learners_order(cells: list[JsonObject], filled: dict[Slot, Piece]) -> list[Piece]:
    """Lay out the learner's cells as they stand, which is how stock nbgrader runs them."""
    becomes: dict[int, Piece | None] = {id(cell): _own(cell) for cell in cells}
    for slot, piece in filled.items():
        if piece.kind == "other":
            edited = set(map(id, slot.edited))
            unedited = [cell for cell in slot.copies if id(cell) not in edited]
            if unedited and unedited[0].get("cell_type") == piece.cell_type:
                becomes[id(unedited[0])] = piece
        elif slot.copies:
            is_editable = piece.kind in _EDITABLE
            spare = set(map(id, _spare_copies(slot))) if is_editable else set()
            becomes |= {id(cell): None for cell in slot.copies if id(cell) not in spare}
            counted = (slot.answer if is_editable else None) or slot.copies[-1]
            becomes[id(counted)] = piece
            if is_editable and not piece.is_attempted:
                # To nbgrader even a space is a response, which an instructor must then mark.
                piece.source = source_of(counted)
    pieces = [piece for piece in becomes.values() if piece]
    _restore_missing(pieces, filled)
    return pieces


def _restore_missing(pieces: list[Piece], filled: dict[Slot, Piece]) -> None:
    """Put back each deleted nbgrader cell: a test as late as it can be, and any other as early."""
    handed_out = list(filled.values())
    for position, (slot, piece) in enumerate(filled.items()):
        if slot.copies or piece.kind == "other":
            continue
        before = [pieces.index(other) for other in handed_out[:position] if other in pieces]
        after = [pieces.index(other) for other in handed_out[position:] if other in pieces]
        earliest = max(before, default=-1) + 1
        latest = min((index for index in after if index >= earliest), default=len(pieces))
        pieces.insert(latest if piece.kind == "test" else earliest, piece)
        # A starter would hide the answer, if that stands in one of the learner's own cells.
        piece.runs = piece.runs and piece.kind not in _EDITABLE


def _adopt_stray_answer(assembly: Assembly, slot: Slot, piece: Piece) -> None:
    """Look for an answer in the learner's other cells, since its own cell does not hold it."""
    others = [other for other in assembly.learners_code if other is not piece and other.runs]
    strays = [other for other in others if slot.is_answered_by(other.source)]
    if not strays:
        return
    stray, pieces = strays[-1], assembly.pieces
    if piece.is_attempted:
        pieces.insert(pieces.index(piece), Piece("own", "code", piece.source, runs=True))
    piece.source, piece.is_attempted, piece.runs = stray.source, True, True
    assembly.repairs.append(f"The answer {piece.grade_id} was found in another cell.")
