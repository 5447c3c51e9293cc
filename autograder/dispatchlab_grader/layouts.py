"""Whose a file is, from its place and name in the layouts that classes hand in."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

_CANVAS = re.compile(r"[^_]*_(?:LATE_)?(?P<id>\d+)_(?P<order>\d+)_.+", re.IGNORECASE)
_CANVAS_ANONYMOUS = re.compile(r"(?:LATE_)?anon_(?P<id>[^_]+)_(?P<order>\d+)_.+", re.IGNORECASE)
_MOODLE = re.compile(r".*_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)(?:_.*)?")
_WORK = re.compile(r"(\.dispatchlab)?( ?\(\d+\))?\.(ipynb(\.json|\.txt)?|zip)$", re.IGNORECASE)
_COPY = re.compile(r"(?: ?\((\d+)\)|-Copy(\d+))(?=\.|$)")


@dataclass(frozen=True)
class Owner:
    """`is_certain` unless the id is only a loose file's name. A higher `order` came later."""

    student: str
    is_certain: bool = True
    order: float = 0


def is_work(path: PurePosixPath) -> bool:
    return bool(_WORK.search(path.name))


def is_clutter(path: PurePosixPath) -> bool:
    return any(p.startswith(".") or p in ("__MACOSX", "__pycache__") for p in path.parts)


def copy_number(name: str) -> int:
    """Browsers save a second download as `name (1).ipynb`."""
    found = _COPY.search(name)
    return int(found[1] or found[2]) if found else 0


def lesson_in(name: str, lessons: Collection[str]) -> str | None:
    return next((lesson for lesson in lessons if lesson.casefold() in name.casefold()), None)


def is_only_a_lessons_name(student: str, lessons: Collection[str]) -> bool:
    return bool(lesson_in(student, lessons)) and not _plain(student, lessons)


def wrapper_depth(paths: Collection[PurePosixPath], lessons: Collection[str]) -> int:
    """How many outer folders only wrap the class, as when a folder was zipped whole."""
    work, depth = [path.parts for path in paths if is_work(path)], 0
    while work and len({parts[0] for parts in work}) == 1 and all(len(p) > 1 for p in work):
        top, inside = work[0][0], [parts[1:] for parts in work]
        owners = {_plain(parts[0], lessons) for parts in inside} - {"", "work"}
        holds_a_class = (
            len(owners) > 1
            or top in ("submitted", *lessons)
            or any(_on_a_platform(parts[0]) for parts in inside)
            or (bool(owners) and all(len(parts) > 1 for parts in inside))
        )
        if _on_a_platform(top) or not holds_a_class:
            break
        work, depth = inside, depth + 1
    return depth


def owner_of(parts: tuple[str, ...], lessons: Collection[str]) -> Owner:
    if len(parts) > 1 and parts[0] in lessons:
        parts = parts[1:]
    if owner := _on_a_platform(parts[0], is_file=len(parts) == 1):
        return owner
    if len(parts) > 1:
        return Owner(safe_id(parts[0]))
    return Owner(safe_id(_plain(parts[0], lessons) or _WORK.sub("", parts[0])), is_certain=False)


def safe_id(name: str) -> str:
    """An id is also a folder's name."""
    printable = re.sub(r"[\x00-\x1f/\\\ud800-\udfff]", "_", unicodedata.normalize("NFC", name))
    return printable.strip(" .").encode()[:200].decode(errors="ignore") or "_"


def _on_a_platform(name: str, *, is_file: bool = True) -> Owner | None:
    if moodle := _MOODLE.fullmatch(name):
        return Owner(moodle["id"])
    canvas = _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name)
    # In ada_1042_02_dispatch.ipynb, 02 is the lesson's number. No attachment's id starts with 0.
    if is_file and canvas and not canvas["order"].startswith("0"):
        return Owner(safe_id(canvas["id"]), order=int(canvas["order"]))
    return None


def _plain(name: str, lessons: Collection[str]) -> str:
    """A file's name without its extension, copy number or lesson."""
    stem = _COPY.sub("", _WORK.sub("", name))
    if lesson := lesson_in(stem, lessons):
        return re.sub(rf"[-_ .]*{re.escape(lesson)}[-_ .]*", " ", stem, flags=re.IGNORECASE).strip()
    return stem
