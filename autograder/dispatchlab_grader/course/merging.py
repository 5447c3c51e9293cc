"""Takes a lesson's newer cells into a course's copy, and keeps the instructor's edits to it."""

import difflib
import hashlib
from dataclasses import dataclass, field

from dispatchlab.lessons.cells import grade_id, metadata_of, source_of
from dispatchlab.transcript import JsonObject

# What a cell was when it was last taken in: its key, a hash of its text, and its points.
Stamp = tuple[str, str, float | None]


@dataclass
class Merge:
    """The merged cells, and the opening words of each edit that was kept against a newer text."""

    cells: list[JsonObject] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)


def stamps_of(cells: list[JsonObject]) -> list[Stamp]:
    return [(_key(cell), _hash(cell), _points(cell)) for cell in cells]


def merge(
    base: list[Stamp], theirs: list[JsonObject], new: list[JsonObject], keep_points: bool
) -> Merge:
    """Apply to `theirs` what has changed between `base` and `new`, cell by cell."""
    was = {key: (text, points) for key, text, points in base}
    key_by_text = {text: key for key, text, _ in base}
    successors, result = _successors(base, new), Merge()
    places: dict[int, JsonObject] = {}
    for cell in theirs:
        # An editor may have given a cell a new id.
        key = _key(cell) if _key(cell) in was else key_by_text.get(_hash(cell), "")
        if not key or (grade_id(cell) and grade_id(cell) != key):
            result.cells.append(cell)
            continue
        (text, points), newer = was[key], successors.get(key)
        is_edited = _hash(cell) != text
        if is_edited and (newer is None or _hash(newer) not in (text, _hash(cell))):
            result.conflicts.append(grade_id(cell) or source_of(cell).strip()[:40].split("\n")[0])
        if newer is None:
            if is_edited:
                result.cells.append(cell)
            continue
        if id(newer) in places:
            result.cells.append(cell)
            continue
        has_their_points = keep_points or _points(cell) != points
        places[id(newer)] = _combined(cell, newer, is_edited, has_their_points)
        result.cells.append(places[id(newer)])
    _insert_added(result.cells, new, places, taken=set(map(id, successors.values())))
    result.cells = _in_the_new_order(result.cells, base, new, successors, places)
    return result


def _successors(base: list[Stamp], new: list[JsonObject]) -> dict[str, JsonObject]:
    """Pair each earlier cell with its newer form. The key of prose changes with its text."""
    by_key = {_key(cell): cell for cell in new}
    old_keys, new_keys = [key for key, _, _ in base], list(by_key)
    successors = {key: by_key[key] for key in old_keys if key in by_key}
    matcher = difflib.SequenceMatcher(a=old_keys, b=new_keys, autojunk=False)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gone = [
            key for key in old_keys[old_start:old_end] if key.startswith("#") and key not in by_key
        ]
        come = [
            key
            for key in new_keys[new_start:new_end]
            if key.startswith("#") and key not in old_keys
        ]
        if change == "replace" and len(gone) == len(come):
            successors |= {old: by_key[newer] for old, newer in zip(gone, come, strict=True)}
    return successors


def _combined(
    theirs: JsonObject, new: JsonObject, has_their_text: bool, has_their_points: bool
) -> JsonObject:
    metadata = {**theirs.get("metadata", {}), **new["metadata"]}
    if tags := theirs.get("metadata", {}).get("tags"):
        metadata["tags"] = list(dict.fromkeys([*new["metadata"].get("tags", []), *tags]))
    if has_their_points or (grade_id(theirs) and not grade_id(new)):
        metadata |= {"nbgrader": flags} if (flags := metadata_of(theirs, "nbgrader")) else {}
    return {**(theirs if has_their_text else new), "id": new["id"], "metadata": metadata}


def _insert_added(
    cells: list[JsonObject], new: list[JsonObject], places: dict[int, JsonObject], taken: set[int]
) -> None:
    """Put each added cell after the one that it follows in the newer lesson."""
    position = 0
    for cell in new:
        same = next((other for other in cells if _key(other) == _key(cell)), None)
        if id(cell) not in taken and same is None:
            cells.insert(position, cell)
            places[id(cell)] = cell
        placed = places.get(id(cell), same)
        position = next((n + 1 for n, other in enumerate(cells) if other is placed), position)


def _in_the_new_order(
    cells: list[JsonObject],
    base: list[Stamp],
    new: list[JsonObject],
    successors: dict[str, JsonObject],
    places: dict[int, JsonObject],
) -> list[JsonObject]:
    """If the lesson's cells were reordered, follow it. The instructor's own cells move along."""
    rank = {id(cell): number for number, cell in enumerate(new)}
    earlier_order = [rank[id(successors[key])] for key, _, _ in base if key in successors]
    if earlier_order == sorted(earlier_order):
        return cells
    rank_of_placed = {id(placed): rank[newer] for newer, placed in places.items()}
    ranked, current = [], -1
    for cell in cells:
        current = rank_of_placed.get(id(cell), current)
        ranked.append((current, cell))
    return [cell for _, cell in sorted(ranked, key=lambda pair: pair[0])]


def _key(cell: JsonObject) -> str:
    """Give a cell's nbgrader id, or else `#` and its id in the notebook."""
    return grade_id(cell) or f"#{cell.get('id')}"


def _hash(cell: JsonObject) -> str:
    return hashlib.sha256(source_of(cell).strip().encode(errors="replace")).hexdigest()[:12]


def _points(cell: JsonObject) -> float | None:
    points = metadata_of(cell, "nbgrader").get("points")
    return None if points is None else float(points)
