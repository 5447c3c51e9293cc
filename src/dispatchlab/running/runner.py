"""Runs a notebook's cells so that one cell's hang, crash or greed costs no other cell."""

import contextlib
import errno
import math
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from dispatchlab.running import limits
from dispatchlab.running.conditions import Conditions
from dispatchlab.running.kernel import Job, Kernel
from dispatchlab.running.launcher import Launcher

_FULL_BELOW_BYTES = 2**20


class Runner:
    """The runner of one notebook, on as many kernels as it takes, within one allowance of time.

    With `keeps_files`, what the notebook leaves in its folder stays on the desk for the next one.
    """

    def __init__(
        self, launcher: Launcher, conditions: Conditions, keeps_files: bool = False
    ) -> None:
        self._launcher = launcher
        self._conditions = conditions
        self._keeps_files = keeps_files
        allowance = max(limits.NOTEBOOK_SECONDS, 10 * conditions.cell_seconds)
        self._deadline = time.monotonic() + allowance

    async def run(self, jobs: Sequence[Job], *, lost_checks: float = math.inf) -> list[Job]:
        """Fill in each job's outputs. After a kernel is lost, a new one runs the sound cells again.

        Once `lost_checks` checks have gone down with their kernels, it returns the jobs left.
        """
        waiting = list(jobs)
        sound: list[Job] = []
        while waiting and lost_checks:
            if time.monotonic() > self._deadline + limits.NOTEBOOK_SECONDS:
                for job in waiting:
                    job.incident = "It was not run, because earlier cells had used all of the time."
                return []
            async with self._kernel() as (kernel, folder):
                # These are copies, so that each cell is marked on what it did the first time.
                waiting, sound = [*map(replace, sound), *waiting], []
                while waiting:
                    job = waiting.pop(0)
                    if not await kernel.run(job, self._seconds_for(job)):
                        lost_checks -= job.is_check
                        break
                    if not job.is_check:
                        sound.append(job)
                else:
                    if self._keeps_files:
                        await kernel.end()
                        self._conditions.desk.take_back(folder)
        return waiting

    def _seconds_for(self, job: Job) -> float:
        # Out of time, the rest get a moment each: enough for a definition or a check.
        if job.incident or time.monotonic() > self._deadline:
            return 10 if job.is_check else 1
        return limits.CHECK_SECONDS if job.is_check else self._conditions.cell_seconds

    @contextlib.asynccontextmanager
    async def _kernel(self) -> AsyncIterator[tuple[Kernel, Path]]:
        """Give a new kernel, and its working folder."""
        conditions, outer = self._conditions, self._launcher.folder
        with tempfile.TemporaryDirectory(dir=outer, ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            folder = scratch / "work" / conditions.desk.name
            conditions.desk.lay_out(folder)
            kernel = Kernel(await self._launcher.start(conditions, scratch, folder), scratch)
            try:
                if conditions.other_kernel:
                    await kernel.until_ready()
                else:
                    await kernel.prepare(list(conditions.exercises))
                yield kernel, folder
            finally:
                await kernel.end()
            # A cell that could not write its file would be marked wrong, though it is not.
            if shutil.disk_usage(outer).free < _FULL_BELOW_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(outer.parent))
