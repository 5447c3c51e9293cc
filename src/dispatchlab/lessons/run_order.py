"""Explains a `NameError` that comes of running a lesson's cells out of order."""

import os
import re
from pathlib import Path

from dispatchlab.lessons.cells import role_of, source_of
from dispatchlab.lessons.material import learner_copy, lesson_names
from dispatchlab.lessons.names import names_in

_UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")


def what_to_run_first(error_text: str, *, given_only: bool = False) -> str:
    """Empty unless this kernel runs a lesson, one of whose cells defines the missing name."""
    missing = _UNDEFINED.search(error_text)
    if not missing:
        return ""
    lesson = Path(os.environ.get("JPY_SESSION_NAME", "")).parent.name or Path.cwd().name
    if lesson not in lesson_names():
        return ""
    for cell in learner_copy(lesson)["cells"]:
        is_wanted = role_of(cell) == "given" if given_only else cell["cell_type"] == "code"
        if is_wanted and missing[1] in names_in(source_of(cell)).bound:
            opening = source_of(cell).splitlines()[0]
            return (
                f"{missing[1]} comes from the cell that starts `{opening}`.\n"
                "Run that cell first. After a restart, run the code cells from the top of the page."
            )
    return ""


def after_cell(result: object) -> None:
    """For IPython's `post_run_cell` event."""
    error = getattr(result, "error_in_exec", None)
    if isinstance(error, NameError) and (advice := what_to_run_first(f"NameError: {error}")):
        print(advice)
