"""The save that comes before a cell's `dispatchlab` command, which sees only what is on disk."""

import re
import sys
import time
from pathlib import Path
from typing import Any

SECONDS_TO_SAVE = 3
_COMMAND = re.compile(r"(?m)^\s*!.*\b(dispatchlab|run\.py)\s+(reset|restore|export|init|status)\b")
_SAVE_ALL = 'window.jupyterapp?.commands.execute("docmanager:save-all")'


def before_cell(info: Any) -> None:
    """Ask JupyterLab to save the open notebooks, and wait until it has. IPython calls this."""
    if not _COMMAND.search(info.raw_cell or ""):
        return
    from IPython.display import display

    before, deadline = _last_save(), time.monotonic() + SECONDS_TO_SAVE
    request = display({"application/javascript": _SAVE_ALL}, raw=True, display_id=True)
    sys.stdout.flush()
    while _last_save() == before and time.monotonic() < deadline:
        time.sleep(0.05)
    # The other notebooks are saved at the same time as this one.
    time.sleep(0.5)
    request.update({"text/plain": ""}, raw=True)


def _last_save() -> float:
    return max((path.stat().st_mtime for path in Path().glob("[!.]*.ipynb")), default=0)
