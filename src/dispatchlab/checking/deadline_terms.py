"""The terms on which a deadline is kept, whichever module keeps it."""

from collections.abc import Awaitable, Callable
from types import FrameType

Job = Callable[[], Awaitable[None] | None]
Stack = list[tuple[FrameType, int]]

# The limit is on processor time, so a busy machine costs no marks. Waiting gets this much longer.
WAITING_FACTOR = 3
# Importing an SDK takes seconds that are no fault of the answer's.
IMPORTING_FACTOR = 20


class Stop(KeyboardInterrupt):
    """The exception that is raised inside code that ran out of time.

    It is a `KeyboardInterrupt`, because `except Exception`, pytest and asyncio all let that pass.
    """


async def awaited(pending: Awaitable[None]) -> None:
    """Wrap anything that can be awaited in a coroutine, which is all that `asyncio.run` takes."""
    await pending
