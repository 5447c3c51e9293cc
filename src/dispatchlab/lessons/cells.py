"""What a notebook's cells are for. Works on plain JSON, so that damaged notebooks can be read."""

import hashlib
import re
from typing import Any, Literal

from dispatchlab.transcript import JsonObject

Role = Literal["answer", "written", "check", "given", "other"]

COURSE_ID_PREFIX = "dl-"
_SOLUTION_MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
_CHECKED = re.compile(r'check\(\s*"(\w+)",\s*(\w+)')


def source_of(cell: JsonObject) -> str:
    source = cell.get("source") or ""
    return "".join(map(str, source)) if isinstance(source, list) else str(source)


def metadata_of(holder: JsonObject, key: str) -> JsonObject:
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
        return "check"
    return "given" if flags.get("locked") else "other"


def checked_by(cell: JsonObject) -> tuple[str, str] | None:
    """The id of the exercise that a cell checks, and the name of its answer."""
    found = _CHECKED.search(source_of(cell))
    return (found[1], found[2]) if found else None


def digest(source: str) -> str:
    """Blind to the changes that editors make to line endings and trailing space."""
    lines = (line.rstrip() for line in source.strip().splitlines())
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:12]


def is_untouched_course_cell(cell: JsonObject) -> bool:
    """The id of a prose or demo cell holds the digest of what the course wrote there."""
    return str(cell.get("id")).startswith(COURSE_ID_PREFIX + digest(source_of(cell)))


def without_markers(source: str) -> str:
    return _SOLUTION_MARKER.sub("", source).rstrip()
