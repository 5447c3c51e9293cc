"""Whose a file is, from its place and name in the layouts that classes hand in."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

_CANVAS = re.compile(r"[^_]*_(?:LATE_)?(?P<id>\d+)_(?P<order>\d+)_(?P<file>.+)", re.IGNORECASE)
_CANVAS_ANONYMOUS = re.compile(
    r"(?:LATE_)?anon_(?P<id>[^_]+)_(?P<order>\d+)_(?P<file>.+)", re.IGNORECASE
)
_MOODLE = re.compile(r".*_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)(?:_(?P<file>.*))?")
_WORK = re.compile(r"(\.dispatchlab)?( ?\(\d+\))?\.(ipynb(\.json|\.txt)?|zip)$", re.IGNORECASE)
_COPY = re.compile(r"(?: ?\((\d+)\)|-Copy(\d+))(?=\.|$)")
# Canvas saves a second upload of helper.py as helper-1.py, which could not be imported.
_CANVAS_COPY = re.compile(r"-\d+(?=\.py$)")


@dataclass(frozen=True)
class Owner:
    """The student that a handed-in file belongs to.

    Attributes:
        inside: The file's path among that student's own files.
        is_certain: False if the id is only the name of a loose file.
        order: Higher for what was handed in later, where that is known.
    """

    student: str
    inside: PurePosixPath
    is_certain: bool = True
    order: float = 0


def is_work(path: PurePosixPath) -> bool:
    """Say whether a file's name is that of a notebook or a zip."""
    return bool(_WORK.search(path.name))


def copy_number(name: str) -> int:
    """Give the number with which a browser saves a second download, as in `name (1).ipynb`."""
    found = _COPY.search(name)
    return int(found[1] or found[2]) if found else 0


def names_found_in(text: str, names: Collection[str]) -> list[str]:
    """Find names in a path. `ps1` is not found in `ps10`, nor in `ps1_b` if that is a name too."""
    found = []
    for name in sorted(names, key=len, reverse=True):
        text, count = _pattern(name).subn("/", text)
        if count:
            found.append(name)
    return found


def _pattern(name: str) -> re.Pattern[str]:
    def like(character: str) -> str:
        return r"\d" if character.isdigit() else r"[^\W\d_]"

    alone = rf"(?<!{like(name[0])}){re.escape(name)}(?!{like(name[-1])})"
    return re.compile(rf"[-_ .]*{alone}[-_ .]*", re.IGNORECASE)


def names_nobody(student: str, names: Collection[str]) -> bool:
    """Say whether what was taken for a student's id is only the name of a notebook."""
    return not _without_names(student, names)


def wrapper_depth(paths: Collection[PurePosixPath], names: Collection[str]) -> int:
    """Count the outer folders that only wrap the class, as when a folder was zipped whole.

    `names` are those of the course's assignments and notebooks, here and below.
    """
    work, depth = [path.parts for path in paths if is_work(path)], 0
    while work and len({parts[0] for parts in work}) == 1 and all(len(p) > 1 for p in work):
        top, inside = work[0][0], [parts[1:] for parts in work]
        owners = {_without_names(parts[0], names) for parts in inside} - {"", "work"}
        holds_a_class = (
            len(owners) > 1
            or top in ("submitted", *names)
            or any(_on_a_platform(parts[:1]) for parts in inside)
            or (bool(owners) and all(len(parts) > 1 for parts in inside))
        )
        if _on_a_platform((top,)) or not holds_a_class:
            break
        work, depth = inside, depth + 1
    return depth


def owner_of(parts: tuple[str, ...], names: Collection[str]) -> Owner:
    outer = PurePosixPath()
    if len(parts) > 1 and parts[0] in names:
        outer, parts = PurePosixPath(parts[0]), parts[1:]
    if owner := _on_a_platform(parts):
        return Owner(owner.student, outer / owner.inside, order=owner.order)
    if len(parts) > 1:
        return Owner(safe_id(parts[0]), outer.joinpath(*parts[1:]))
    student = _without_names(parts[0], names) or _WORK.sub("", parts[0])
    return Owner(safe_id(student), outer / parts[0], is_certain=False)


def safe_id(name: str) -> str:
    """Make an id fit to be a folder's name, as it will be."""
    printable = re.sub(r"[\x00-\x1f/\\\ud800-\udfff]", "_", unicodedata.normalize("NFC", name))
    return printable.strip(" .").encode()[:200].decode(errors="ignore") or "_"


def _on_a_platform(parts: tuple[str, ...]) -> Owner | None:
    if moodle := _MOODLE.fullmatch(parts[0]):
        inside = parts[1:] or (moodle["file"] or parts[0],)
        return Owner(moodle["id"], PurePosixPath(*inside))
    canvas = _CANVAS_ANONYMOUS.fullmatch(parts[0]) or _CANVAS.fullmatch(parts[0])
    # In ada_1042_07_topic.ipynb, 07 is the lesson's number. No attachment's id starts with 0.
    if len(parts) == 1 and canvas and not canvas["order"].startswith("0"):
        inside_name = _CANVAS_COPY.sub("", canvas["file"])
        return Owner(safe_id(canvas["id"]), PurePosixPath(inside_name), order=int(canvas["order"]))
    return None


def _without_names(file_name: str, names: Collection[str]) -> str:
    """Give a file's name without its extension, its copy number and the course's own names."""
    stem = _COPY.sub("", _WORK.sub("", file_name))
    for name in names_found_in(stem, names):
        stem = _pattern(name).sub(" ", stem).strip()
    return stem
