"""Keeps hidden tests out of the feedback that nbgrader itself makes."""

from typing import Any

import nbformat
from nbgrader.preprocessors import ClearHiddenTests

from dispatchlab.lessons.cells import is_code

_LEFT_OUT = "This test has a hidden part, so what it showed is left out."


def hide_outputs(cell: Any) -> None:
    """Replace a test's outputs with one that says only whether it failed."""
    has_failed = any(o.output_type == "error" or o.get("name") == "stderr" for o in cell.outputs)
    text = f"{'It failed' if has_failed else 'It ran to its end'}. {_LEFT_OUT}"
    failure = {"output_type": "error", "ename": "Hidden", "evalue": text, "traceback": [text]}
    success = {"output_type": "stream", "name": "stdout", "text": text}
    cell.outputs = [nbformat.from_dict(failure if has_failed else success)]


class HideHiddenTests(ClearHiddenTests):  # type: ignore[misc]
    """A step for `GenerateFeedback` that takes out hidden tests, and all that they showed."""

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> tuple[Any, Any]:
        if is_code(cell) and self.begin_test_delimeter in cell.source:
            hide_outputs(cell)
            cell, resources = super().preprocess_cell(cell, resources, cell_index)
        return cell, resources
