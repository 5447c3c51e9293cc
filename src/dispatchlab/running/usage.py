"""The processes, memory and disk that a kernel is using."""

import contextlib
import math
import os
from pathlib import Path
from typing import NamedTuple

import psutil

from dispatchlab.running import limits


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
    if len(processes) > limits.PROCESSES:
        return f"It started more than {limits.PROCESSES} processes."
    for process in processes:
        with contextlib.suppress(psutil.Error):
            memory += process.memory_info().rss
    if memory > limits.MEMORY_BYTES:
        return f"It used more than {limits.MEMORY_BYTES // 2**30} GB of memory."
    used = disk_use(scratch, stop_after=given.files + limits.SCRATCH_FILES)
    if (
        used.size - given.size > limits.SCRATCH_BYTES
        or used.files - given.files > limits.SCRATCH_FILES
    ):
        megabytes = limits.SCRATCH_BYTES // 2**20
        return f"It wrote more than {megabytes} MB or {limits.SCRATCH_FILES:,} files."
    return None


def disk_use(folder: Path, stop_after: float = math.inf) -> DiskUse:
    files = size = 0
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with contextlib.suppress(OSError):
            files, size = files + 1, size + path.lstat().st_size
        if files > stop_after:
            break
    return DiskUse(files, size)
