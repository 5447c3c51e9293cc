"""Makes the students' copy of a notebook, with the steps of `nbgrader generate_assignment`."""

import copy
import re
from typing import Any

from dispatchlab.lessons.cells import digest, grade_id, metadata_of, role_of
from dispatchlab.lessons.check_calls import check_calls

_STATED_POINTS = re.compile(r"^\*\d+ minutes?, ([\d.]+ points?)\*$", re.MULTILINE)


def release(source: Any, config: Any = None, resources: dict[str, Any] | None = None) -> Any:
    """Give a source notebook without its solutions and hidden tests.

    Args:
        source: The notebook, which is left as it was.
        config: The settings of an nbgrader course, if it belongs to one.
        resources: What nbgrader's steps need to know of it. If they name a gradebook, the cells
            are recorded there.
    """
    from nbgrader.converters import GenerateAssignment
    from nbgrader.preprocessors import SaveCells
    from traitlets.config import Config
    from traitlets.utils.importstring import import_item

    notebook, config, resources = copy.deepcopy(source), config or Config(), resources or {}
    stock = GenerateAssignment.preprocessors.default()
    chosen = config.GenerateAssignment.get("preprocessors", stock)
    # `c.GenerateAssignment.preprocessors.append(...)` leaves a recipe, and not a list.
    steps = chosen.get_value(stock) if hasattr(chosen, "get_value") else chosen
    for step in steps:
        step = import_item(step) if isinstance(step, str) else step
        if step is not SaveCells or "db_url" in resources.get("nbgrader", {}):
            preprocessor = step(config=config) if isinstance(step, type) else step
            notebook, resources = preprocessor(notebook, resources)
    for cell in notebook.cells if metadata_of(notebook, "dispatchlab") else ():
        # Lets an update tell the course's text from a learner's, whatever version it came from.
        if role_of(cell) != "other":
            cell.metadata.dispatchlab = {"original": digest(cell.source)}
    if metadata_of(notebook, "dispatchlab"):
        _restate_points(notebook.cells)
    return notebook


def _restate_points(cells: list[Any]) -> None:
    """Make each `*4 minutes, 2 points*` say what the answer below it is now worth."""
    worth: dict[str, float] = {}
    for cell in (cell for cell in cells if role_of(cell) in ("test", "written")):
        calls = check_calls(cell.source)
        exercise = calls[0].exercise if calls else grade_id(cell)
        worth[exercise] = worth.get(exercise, 0) + float(cell.metadata.nbgrader.points)
    answer = ""
    for cell in reversed(cells):
        if role_of(cell) in ("answer", "written"):
            answer = grade_id(cell)
        elif answer in worth and (found := list(_STATED_POINTS.finditer(cell.source))):
            start, end = found[-1].span(1)
            points = worth.pop(answer)
            stated = f"{points:g} point{'' if points == 1 else 's'}"
            cell.source = cell.source[:start] + stated + cell.source[end:]
