"""The folder that a site goes into. Only files that an earlier build wrote are ever replaced."""

import json
import shutil
from pathlib import Path

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError

RECORD = ".dispatchlab-site.json"
# What publishing a site, or looking at it, adds to its folder. These are left as they are.
_BYSTANDERS = (".git", "CNAME", ".DS_Store", "Thumbs.db")


def require_free(folder: Path) -> None:
    """Refuse a folder that holds anything but an earlier site."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.")
    earlier = _recorded(folder)
    others = sorted(_files_in(folder) - earlier) if earlier else _names_in(folder)
    if others:
        more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
        raise InputError(
            f"{folder} holds files that are not part of a site: {others[0]}{more}. Nothing was "
            "changed. Name a new or empty folder, or move them."
        )


def publish(built: Path, folder: Path) -> None:
    """Copy a finished site into its folder. A copy that is cut short can be run again."""
    require_free(folder)
    old, new = _files_in(folder), _files_in(built)
    write_atomically(folder / RECORD, json.dumps(sorted(old | new)))
    for name in old - new:
        (folder / name).unlink()
    for emptied in sorted({p for name in old - new for p in Path(name).parents[:-1]}, reverse=True):
        if not any((folder / emptied).iterdir()):
            (folder / emptied).rmdir()
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(built / name, folder / name)
    write_atomically(folder / RECORD, json.dumps(sorted(new)))


def _recorded(folder: Path) -> set[str]:
    """List the files that an earlier build wrote here. A link is never one of them."""
    try:
        names = set(json.loads((folder / RECORD).read_bytes()))
        return {name for name in names if not (folder / name).is_symlink()}
    except (FileNotFoundError, ValueError, TypeError):
        return set()


def _names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*") if path.name != ".DS_Store")


def _files_in(folder: Path) -> set[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    inside = (path.relative_to(folder) for path in paths)
    return {path.as_posix() for path in inside if {RECORD, *_BYSTANDERS}.isdisjoint(path.parts)}
