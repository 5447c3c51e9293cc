"""Runs a notebook's cells so that one cell's hang, crash or greed costs no other cell."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dispatchlab.running import limits
from dispatchlab.running.conditions import Conditions
from dispatchlab.running.jobs import Job

if TYPE_CHECKING:
    from dispatchlab.running.launcher import Launcher


class Runner:
    """The runner of one notebook, on as many kernels as it takes, within one allowance of time.

    With `keeps_files`, what the notebook leaves in its folder stays on the desk for the next one.
    """

    def __init__(
        self, launcher: "Launcher", conditions: Conditions, keeps_files: bool = False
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
            async with self._launcher.kernel(self._conditions) as (kernel, folder):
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
