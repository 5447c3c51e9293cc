"""Brings a learner's notebook up to date without losing anything that they wrote."""

import re
from typing import Any

from dispatchlab.lessons.alignment import Slot, align
from dispatchlab.lessons.cells import digest, grade_id, role_of, source_of
from dispatchlab.lessons.handout import Handout
from dispatchlab.transcript import JsonObject


def merged(cells: list[JsonObject], lesson: JsonObject) -> JsonObject:
    """The lesson as it is now, holding the learner's answers, edits and added cells."""
    slots = align(cells, Handout(lesson))
    reserved = {cell["id"] for cell in lesson["cells"]}
    result: list[JsonObject] = []
    for slot in slots:
        if slot is not slots[0]:
            kept = _kept(slot)
            result += [_own(c, reserved) for c in slot.edited if source_of(c) != source_of(kept)]
            result.append(kept)
        result += [_own(cell, reserved) for cell in slot.followers]
    return {**lesson, "cells": result}


def combined(first: list[JsonObject], second: list[JsonObject]) -> list[JsonObject]:
    """Two versions of one notebook as one list to merge. The second's answers take the slots."""
    known = {
        (cell.get("id"), source_of(cell)) for cell in second if isinstance(cell.get("id"), str)
    }
    is_new = [
        cell
        for cell in first
        if (str(cell.get("id")), source_of(cell)) not in known or str(cell["id"]).startswith("dl-")
    ]
    return [*is_new, *second]


def same_cells(first: JsonObject, second: JsonObject) -> bool:
    def essentials(notebook: JsonObject) -> list[Any]:
        return [
            (c.get("id"), c.get("cell_type"), source_of(c), grade_id(c)) for c in notebook["cells"]
        ]

    return essentials(first) == essentials(second)


def _kept(slot: Slot) -> JsonObject:
    reference = slot.reference
    is_editable = role_of(reference) not in ("test", "task", "given")
    unchanged = [cell for cell in slot.copies if source_of(cell) == source_of(reference)]
    chosen = (slot.answer if is_editable else None) or next(iter(unchanged), None)
    if chosen is None:
        return reference
    kept = {**reference, "source": chosen.get("source") or ""}
    if reference["cell_type"] == chosen.get("cell_type") == "code":
        kept |= {key: chosen[key] for key in ("outputs", "execution_count") if key in chosen}
    return kept | ({"attachments": chosen["attachments"]} if "attachments" in chosen else {})


def _own(cell: JsonObject, reserved: set[str]) -> JsonObject:
    """A cell as the learner's own: unlocked, with no place in the grading and a unique id."""
    given = cell.get("metadata")
    courses = ("nbgrader", "dispatchlab", "editable", "deletable")
    metadata = (
        {k: v for k, v in given.items() if k not in courses} if isinstance(given, dict) else {}
    )
    cell_id = str(cell.get("id", ""))
    while cell_id in reserved or not re.fullmatch(r"[\w-]{1,64}", cell_id):
        cell_id = f"own-{digest(cell_id + source_of(cell))}"
    reserved.add(cell_id)
    blank: JsonObject = (
        {"outputs": [], "execution_count": None} if cell.get("cell_type") == "code" else {}
    )
    return {"cell_type": "raw", "source": "", **blank, **cell, "id": cell_id, "metadata": metadata}
