"""Explains a `NameError` that comes of running a lesson's cells out of order."""

import os
import re
from pathlib import Path

from dispatchlab.errors import InputError
from dispatchlab.lessons.cells import is_code, role_of, source_of
from dispatchlab.lessons.material import learner_copy, lesson_names
from dispatchlab.lessons.names import names_in
from dispatchlab.lessons.reading import read_notebook
from dispatchlab.transcript import JsonObject

_UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")


def what_to_run_first(error_text: str, *, given_only: bool = False) -> str:
    """Say which cell of this kernel's lesson defines a missing name, or nothing if none does."""
    missing = _UNDEFINED.search(error_text)
    if not missing:
        return ""
    for cell in _cells_of_this_lesson():
        is_wanted = role_of(cell) == "given" if given_only else is_code(cell)
        if is_wanted and missing[1] in names_in(source_of(cell)).bound:
            opening = source_of(cell).splitlines()[0]
            return (
                f"{missing[1]} comes from the cell that starts `{opening}`.\n"
                "Run that cell first. After a restart, run the code cells from the top of the page."
            )
    return ""


def _cells_of_this_lesson() -> list[JsonObject]:
    name = Path(os.environ.get("JPY_SESSION_NAME", "")).parent.name or Path.cwd().name
    try:
        lesson = (
            learner_copy(name) if name in lesson_names() else read_notebook(Path(f"{name}.ipynb"))
        )
    except (OSError, InputError):
        return []
    return list(lesson["cells"])


def after_cell(result: object) -> None:
    """Print that advice after a cell that raised a `NameError`. IPython calls this."""
    error = getattr(result, "error_in_exec", None)
    if isinstance(error, NameError) and (advice := what_to_run_first(f"NameError: {error}")):
        print(advice)
