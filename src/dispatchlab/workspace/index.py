"""What the index page's cells call. They work on the folder that the page is in."""

import io
import os
from pathlib import Path

from dispatchlab.widgets.hand_in import HandIn
from dispatchlab.widgets.progress import Progress
from dispatchlab.workspace.bundles import export, restore
from dispatchlab.workspace.progress import progress_in

__all__ = ["hand_in", "progress"]


def progress() -> Progress:
    """Check the answers saved in this folder, and link to the next exercise."""
    return Progress(progress_in(Path()))


def hand_in() -> HandIn:
    """The buttons that make and restore a bundle of this folder."""
    return HandIn(
        lambda student: export(Path(), student),
        lambda content, name: restore(io.BytesIO(content), name, Path()),
        on_binder=any(name.startswith("BINDER_") for name in os.environ),
    )
