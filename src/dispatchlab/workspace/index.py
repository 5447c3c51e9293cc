"""What the index page's cells call. They work on the folder that the page is in."""

import io
import os
from pathlib import Path

from dispatchlab.notebook.waiting import running
from dispatchlab.widgets.hand_in import HandIn
from dispatchlab.widgets.progress import ContinueLink, Progress
from dispatchlab.workspace.bundles import contents_of, export, restore
from dispatchlab.workspace.left_off import continue_link
from dispatchlab.workspace.progress import progress_in

__all__ = ["hand_in", "progress", "where_i_left_off"]


def progress() -> Progress:
    """Check the answers saved in this folder, and link to the next exercise."""
    with running("The check of your saved answers"):
        return Progress(progress_in(Path()))


def where_i_left_off() -> ContinueLink:
    """Link to the exercise that you worked on last."""
    return continue_link(Path())


def hand_in() -> HandIn:
    """Show the buttons that make and restore a bundle of this folder."""

    def make_bundle(student: str) -> tuple[Path, list[str]]:
        path = export(Path(), student)
        return path, contents_of(path, Path())

    return HandIn(
        make_bundle,
        lambda content, name: restore(io.BytesIO(content), name, Path()),
        on_binder=any(name.startswith("BINDER_") for name in os.environ),
    )
