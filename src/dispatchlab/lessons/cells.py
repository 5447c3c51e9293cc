"""What a notebook's cells are for. It works on plain JSON, so that it can read damaged ones."""

import hashlib
import re
from typing import Any, Literal

from dispatchlab.transcript import JsonObject

# The roles follow nbgrader's kinds of cell:
#   answer   an autograded answer        written  a manually graded answer, in text or code
#   test     autograder tests            task     a manually graded task
#   given    a read-only cell            other    prose or a demonstration
Role = Literal["answer", "written", "test", "task", "given", "other"]

COURSE_ID_PREFIX = "dl-"
_SOLUTION_MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)


def source_of(cell: JsonObject) -> str:
    source = cell.get("source") or ""
    return "".join(map(str, source)) if isinstance(source, list) else str(source)


def metadata_of(holder: JsonObject, key: str) -> JsonObject:
    """Give one section of a cell's or a notebook's metadata, which is empty if it is damaged."""
    metadata = holder.get("metadata")
    section: Any = metadata.get(key) if isinstance(metadata, dict) else None
    return section if isinstance(section, dict) else {}


def grade_id(cell: JsonObject) -> str:
    return str(metadata_of(cell, "nbgrader").get("grade_id") or "")


def role_of(cell: JsonObject) -> Role:
    flags = metadata_of(cell, "nbgrader")
    if flags.get("solution"):
        return "written" if flags.get("grade") else "answer"
    if flags.get("grade"):
        return "test"
    if flags.get("task"):
        return "task"
    return "given" if flags.get("locked") else "other"


def is_code(cell: JsonObject) -> bool:
    return cell.get("cell_type") == "code"


def is_tagged_to_skip(cell: JsonObject) -> bool:
    """Say whether a cell has the tag that makes nbgrader leave it unrun."""
    metadata = cell.get("metadata")
    tags = metadata.get("tags") if isinstance(metadata, dict) else None
    return isinstance(tags, list) and "skip-execution" in tags


def digest(source: str) -> str:
    """Give a short hash of a text, blind to line endings and trailing space, as editors are."""
    lines = (line.rstrip() for line in source.strip().splitlines())
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:12]


def is_untouched_course_cell(cell: JsonObject) -> bool:
    """Say whether prose or a demonstration is as it was built, when its id got its digest."""
    return str(cell.get("id")).startswith(COURSE_ID_PREFIX + digest(source_of(cell)))


def has_solution(source: str) -> bool:
    return bool(_SOLUTION_MARKER.search(source))


def without_markers(source: str) -> str:
    """Give a solved cell's code without its BEGIN SOLUTION and END SOLUTION lines."""
    return _SOLUTION_MARKER.sub("", source).rstrip()
