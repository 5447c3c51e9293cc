"""The limits on what one notebook may use."""

import contextlib
import math
import os
from pathlib import Path
from typing import NamedTuple

import psutil

CELL_SECONDS = 20
CHECK_SECONDS = 45
NOTEBOOK_SECONDS = 600
MEMORY_BYTES = 2 * 2**30
FILE_BYTES = 64 * 2**20
SCRATCH_BYTES = 256 * 2**20
SCRATCH_FILES = 20_000
PROCESSES = 32
CELL_OUTPUT_CHARACTERS = 100_000
CELL_OUTPUTS = 200
CELL_MESSAGE_CHARACTERS = 2_000_000
MESSAGE_BYTES = 8 * 2**20


class DiskUse(NamedTuple):
    """How many files a folder holds, and how many bytes."""

    files: int
    size: int


def processes_of(pid: int) -> list[psutil.Process]:
    """List a kernel and all that it started, even what it has since disowned."""
    found = []
    with contextlib.suppress(psutil.Error):
        found = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    for other in psutil.pids() if hasattr(os, "getpgid") else ():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getpgid(other) == pid:
                found.append(psutil.Process(other))
    return list(set(found))


def exceeded(pid: int, scratch: Path, given: DiskUse) -> str | None:
    """Name the limit that a kernel has passed, counting all of its processes and files together.

    `given` is what its folder held at the start, which does not count.
    """
    processes, memory = processes_of(pid), 0
    if len(processes) > PROCESSES:
        return f"It started more than {PROCESSES} processes."
    for process in processes:
        with contextlib.suppress(psutil.Error):
            memory += process.memory_info().rss
    if memory > MEMORY_BYTES:
        return f"It used more than {MEMORY_BYTES // 2**30} GB of memory."
    used = disk_use(scratch, stop_after=given.files + SCRATCH_FILES)
    if used.size - given.size > SCRATCH_BYTES or used.files - given.files > SCRATCH_FILES:
        return f"It wrote more than {SCRATCH_BYTES // 2**20} MB or {SCRATCH_FILES:,} files."
    return None


def disk_use(folder: Path, stop_after: float = math.inf) -> DiskUse:
    files = size = 0
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with contextlib.suppress(OSError):
            files, size = files + 1, size + path.lstat().st_size
        if files > stop_after:
            break
    return DiskUse(files, size)
