"""The guard for a command in a notebook's cell, which Run All would otherwise carry out again."""

import contextlib
import json
import os
import re
from pathlib import Path

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.lessons.bundle import BACKUPS
from dispatchlab.lessons.cells import is_code, source_of
from dispatchlab.lessons.reading import read_notebook

# One copy travels in a bundle with the notebook that holds the cell. The other outlasts a tidy-up.
_RECORD = Path(BACKUPS, "done.json")
_COPIES = (_RECORD, Path(".dispatchlab", "done.json"))


def times_done(folder: Path, action: str) -> int:
    """Say how often an action, such as "reset dispatch", has been noted in this folder."""
    return _record(folder).get(action, 0)


def note_done(folder: Path, action: str, times: int = 1) -> None:
    record = _record(folder)
    record[action] = max(times, record.get(action, 0))
    for copy in _COPIES:
        write_atomically(folder / copy, json.dumps(record, indent=1))


def take_in(folder: Path, path: Path, content: bytes) -> bool:
    """Add another folder's record to this one's, if `path` is the record. Say whether it was."""
    if path != folder / _RECORD:
        return False
    for action, times in _parsed(content).items():
        note_done(folder, action, times)
    return True


def may_come_from_a_cell(notebooks: list[Path], target: str) -> bool:
    """Say whether a kernel started this process, or a saved cell holds this very reset."""
    if "JPY_PARENT_PID" in os.environ:
        return True
    command = re.compile(rf"(?m)^[^#\n]*(dispatchlab|run\.py)\W+reset\W+{re.escape(target)}\b")
    for path in notebooks:
        with contextlib.suppress(InputError, OSError):
            cells = filter(is_code, read_notebook(path)["cells"])
            if any(command.search(source_of(cell)) for cell in cells):
                return True
    return False


def _record(folder: Path) -> dict[str, int]:
    paths = [folder / copy for copy in _COPIES if (folder / copy).is_file()]
    noted = [pair for path in paths for pair in _parsed(path.read_bytes()).items()]
    return dict(sorted(noted))


def _parsed(content: bytes) -> dict[str, int]:
    try:
        return {str(action): int(times) for action, times in json.loads(content).items()}
    except (AttributeError, TypeError, ValueError):
        return {}
