"""The one way to run a learner's code, so that nothing it does can hang or end the notebook.

How code is stopped depends on the platform, and is left to the module that provides `run_job`.
"""

import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

if sys.platform == "emscripten":
    from dispatchlab.checking.deadline_tab import run_job
else:
    from dispatchlab.checking.deadline_thread import run_job

DEFAULT_SECONDS = 2.5
NEVER_RAN = (
    "the code under test was never run to its end. Has a part of Python been replaced? "
    "Restart the kernel."
)


@dataclass
class Ending:
    """The way in which a job ended: it returned, it raised, or it ran out of time.

    Attributes:
        value: What the job returned.
        error: What it raised.
        stuck_at: If it ran out of time, each frame that it was in and the line, outermost first.
    """

    value: Any = None
    error: BaseException | None = None
    stuck_at: list[tuple[FrameType, int]] | None = None


def run_with_deadline(job: Callable[[], object], seconds: float = DEFAULT_SECONDS) -> Ending:
    """Call `job`, await what it returns if that can be awaited, and stop it after `seconds`.

    The job sees the caller's context variables. Whatever it raises is returned in the `Ending`.
    A job counts as having returned only if it is seen to have reached its end.
    """
    returned: list[object] = []

    async def await_to_the_end(pending: Awaitable[object]) -> None:
        returned.append(await pending)

    def run_to_the_end() -> Awaitable[None] | None:
        value = job()
        if isinstance(value, Awaitable):
            return await_to_the_end(value)
        returned.append(value)
        return None

    error, stuck_at = run_job(run_to_the_end, seconds)
    if error is not None or stuck_at is not None:
        return Ending(None, error, stuck_at)
    if not returned:
        return Ending(None, RuntimeError(NEVER_RAN))
    return Ending(returned[0])
