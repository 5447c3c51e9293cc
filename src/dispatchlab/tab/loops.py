"""Event loops that run to their end in one call, as on a desktop.

Pyodide's own loop is the browser's, which cannot be waited for. asyncio's usual loop can, and
needs only to be spared its sockets.
"""

import asyncio
import selectors
from typing import Any

from pyodide.webloop import WebLoopPolicy

from dispatchlab.tab import threads
from dispatchlab.tab.ticks import SECONDS_BETWEEN_TICKS


class _NoSockets(selectors.SelectSelector):
    """A selector that has nothing to watch, and so only waits."""

    def select(self, timeout: float | None = None) -> list[Any]:
        threads.sleep(max(timeout, 0) if timeout is not None else SECONDS_BETWEEN_TICKS)
        return []


def install() -> None:
    # The pair of sockets is there for other threads to wake the loop.
    usual: Any = asyncio.SelectorEventLoop
    usual._ssock = usual._csock = None
    usual._make_self_pipe = usual._close_self_pipe = lambda loop: None
    WebLoopPolicy.new_event_loop = lambda policy: usual(_NoSockets())
