"""What stands in for the launcher in a browser: the page starts each kernel, beside this one."""

import contextlib
import json
import os
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Collection, Iterator
from pathlib import Path

from dispatchlab.checking.capture import ipython
from dispatchlab.errors import InputError
from dispatchlab.lessons.handout import Handout
from dispatchlab.running.conditions import Conditions, Desk
from dispatchlab.running.jobs import Job, module_in_a_kernel
from dispatchlab.tab import page

# A tab computes two or three times as slowly as a desktop.
_SLOWNESS = 3
_START_SECONDS = 120
_GRACE_SECONDS = 3


class Kernel:
    """A kernel that the page has started, and which no notebook is attached to."""

    def __init__(self) -> None:
        self._id = page.ask("startKernel")

    async def run(self, job: Job, seconds: float) -> bool:
        """Run a cell and fill in its job. Say whether the kernel is fit for another."""
        page.ask("execute", self._id, job.guarded_source())
        if self._finishes(job, seconds * _SLOWNESS):
            return True
        job.incident = f"It ran for more than {seconds * _SLOWNESS:g} seconds."
        page.ask("interrupt", self._id)
        return self._finishes(job, _GRACE_SECONDS)

    def _finishes(self, job: Job, seconds: float) -> bool:
        end = time.monotonic() + seconds
        while (outputs := page.ask("outputs", self._id)) is None:
            if time.monotonic() > end:
                return False
        job.outputs = outputs
        return True

    def close(self) -> None:
        page.ask("endKernel", self._id)


class Launcher:
    """The source of kernels for one check of a learner's progress."""

    def warm_up(self, handouts: Collection[Handout]) -> None:
        """Do nothing, since a tab's kernels share no parent."""

    @contextlib.asynccontextmanager
    async def kernel(self, conditions: Conditions) -> AsyncIterator[tuple[Kernel, None]]:
        """Give a new kernel. Its working folder is in its own memory, where nothing is kept."""
        desk = conditions.desk
        given = json.dumps([desk.name, desk.files, list(conditions.exercises)], default=str)
        opening = Job(f"{module_in_a_kernel('tab_launcher')}.prepare({given!r})")
        with contextlib.closing(Kernel()) as kernel:
            if not await kernel.run(opening, _START_SECONDS) or opening.error:
                reason = opening.error["evalue"] if opening.error else opening.incident
                raise InputError(f"A kernel could not be prepared. {reason}")
            yield kernel, None


@contextlib.contextmanager
def launching() -> Iterator[Launcher]:
    yield Launcher()


def default_jobs() -> int:
    return 1


def prepare(given: str) -> None:
    """Set up the new kernel, from inside it, for a notebook that nobody is watching."""
    name, files, exercises = json.loads(given)
    folder = Path(tempfile.mkdtemp(), name)
    Desk(name, {inside: Path(path).read_bytes() for inside, path in files.items()}).lay_out(folder)
    os.chdir(folder)
    os.environ["NBGRADER_EXECUTION"] = "autograde"
    # A cell's `!dispatchlab reset` is not meant for now.
    ipython().system = lambda command: None
    ipython().ask_exit = sys.exit
    from dispatchlab.running import guard

    guard.start(exercises)
