"""Makes the students' copy of a notebook, with the steps of `nbgrader generate_assignment`."""

import copy
from typing import Any

from dispatchlab.lessons.cells import digest, metadata_of, role_of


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
    return notebook
