"""A regular look at the running code, which is the only way to stop it where there is one thread.

Pyodide keeps asking a buffer whether a signal has come. This buffer answers by the clock.
"""

import contextlib
import signal
from collections.abc import Callable, Iterator
from types import FrameType

import pyodide_js
from pyodide.code import run_js

SECONDS_BETWEEN_TICKS = 0.05
_CLOCK = """(signal, milliseconds) => {
  let due = 0;
  return {
    get 0() {
      if (performance.now() < due) return 0;
      due = performance.now() + milliseconds;
      return signal;
    },
    set 0(_) {},
  };
}"""

Watcher = Callable[[FrameType], None]
_watchers: list[Watcher] = []
_is_looking = False


def install() -> None:
    signal.signal(signal.SIGALRM, _tick)
    clock = run_js(_CLOCK)(int(signal.SIGALRM), 1000 * SECONDS_BETWEEN_TICKS)
    pyodide_js.setInterruptBuffer(clock)


@contextlib.contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Call `watcher` with the running frame at each tick. What it raises is raised there."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def _tick(number: int, frame: FrameType | None) -> None:
    global _is_looking
    if _is_looking or frame is None:
        return
    _is_looking = True
    try:
        for watcher in list(_watchers):
            watcher(frame)
    finally:
        _is_looking = False
