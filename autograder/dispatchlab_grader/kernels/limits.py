"""What one submission may use."""

import contextlib
import os
from pathlib import Path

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
MESSAGE_BYTES = 8 * 2**20


def processes_of(pid: int) -> list[psutil.Process]:
    """A kernel and all that it started, even what it has since disowned."""
    found = []
    with contextlib.suppress(psutil.Error):
        found = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    for other in psutil.pids() if hasattr(os, "getpgid") else ():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getpgid(other) == pid:
                found.append(psutil.Process(other))
    return list(set(found))


def exceeded(pid: int, scratch: Path) -> str | None:
    """The limit that a kernel has passed, counting all of its processes and files together."""
    processes, memory = processes_of(pid), 0
    if len(processes) > PROCESSES:
        return f"It started more than {PROCESSES} processes."
    for process in processes:
        with contextlib.suppress(psutil.Error):
            memory += process.memory_info().rss
    if memory > MEMORY_BYTES:
        return f"It used more than {MEMORY_BYTES // 2**30} GB of memory."
    size = 0
    files = (Path(folder, name) for folder, _, names in os.walk(scratch) for name in names)
    for count, path in enumerate(files):
        with contextlib.suppress(OSError):
            size += path.lstat().st_size
        if size > SCRATCH_BYTES or count > SCRATCH_FILES:
            return f"It wrote more than {SCRATCH_BYTES // 2**20} MB or {SCRATCH_FILES:,} files."
    return None
