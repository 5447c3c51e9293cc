"""Which words of a file's or folder's name could be a person's, and which only name the work."""

import functools
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from dispatchlab.lessons.bundle import BACKUPS

_WORK = re.compile(r"(\.dispatchlab)?( ?\(\d+\))?\.(ipynb(\.json|\.txt)?|zip)$", re.IGNORECASE)
_OTHER_ENDING = re.compile(r"\.(json|txt)$", re.IGNORECASE)
_COPY = re.compile(r"(?: ?\((\d+)\)|-Copy(\d+))(?=\.|$)")
_LABEL = re.compile(
    r"[-_ .]*(?<![^\W_])(?:(?:lesson|lab|hw|homework|week|assignment|exercise|section|batch)"
    r"[-_ ]?\d+|my-work(?:[-_]\d+)?|untitled\d*)(?![^\W_])[-_ .]*",
    re.IGNORECASE,
)
_CONTAINERS = frozenset(
    [
        "class",
        "course",
        "download",
        "downloads",
        "handed-in",
        "inbox",
        "submissions",
        "submitted",
        "work",
    ]
)
_VERSION = re.compile(
    r"(answers?|attempt|backups?|copy|done|draft|final|first|fixed|homework|latest|my|new"
    r"|notebooks?|old|one|part|second|solutions?|submission|third|try|two|v|version)\d*|\d\d?"
)


def is_work(path: PurePosixPath) -> bool:
    """Say whether a file's name is that of a notebook or a zip."""
    return bool(_WORK.search(path.name))


def is_a_backup(path: PurePosixPath) -> bool:
    """Say whether a file is an earlier copy of a notebook, as `reset` and `init` leave them."""
    return is_work(path) and BACKUPS in path.parent.parts


def may_be_a_notebook(path: PurePosixPath) -> bool:
    """Say whether a file has an ending that a browser gives to a notebook as it saves it."""
    return bool(_OTHER_ENDING.search(path.name))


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


def masked(text: str, names: Collection[str]) -> str:
    """Put as many `#` in place of each of these names, so that its digits are taken for no id."""
    for name in names_found_in(text, names):
        text = _pattern(name).sub(lambda m: m[0].replace(m[1], "#" * len(m[1])), text)
    return text


def person_in(file_name: str, names: Collection[str]) -> str:
    """Give what is left of a name without its ending, a copy's number, and names for the work."""
    stem = _WORK.sub("", file_name) if _WORK.search(file_name) else _OTHER_ENDING.sub("", file_name)
    stem = _COPY.sub("", stem)
    for name in names_found_in(stem, names):
        stem = _pattern(name).sub(" ", stem).strip()
    stem = _LABEL.sub(" ", stem).strip()
    return "" if stem.casefold() in _CONTAINERS else stem


def is_only_a_version(stem: str) -> bool:
    """Say whether a name is one that a student might give to their own file, such as `final_v2`."""
    return all(map(_VERSION.fullmatch, re.findall(r"[^\W_]+", stem.casefold())))


@functools.cache
def _pattern(name: str) -> re.Pattern[str]:
    def like(character: str) -> str:
        return r"\d" if character.isdigit() else r"[^\W\d_]"

    alone = rf"(?<!{like(name[0])})({re.escape(name)})(?!{like(name[-1])})"
    return re.compile(rf"[-_ .]*{alone}[-_ .]*", re.IGNORECASE)
