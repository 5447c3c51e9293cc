"""What a lesson's cells call."""

import os

from dispatchlab.checking.capture import ipython
from dispatchlab.lessons.catalogue import lesson_here
from dispatchlab.lessons.run_order import after_cell
from dispatchlab.notebook import freshness
from dispatchlab.notebook.checks import check, hint, solution
from dispatchlab.notebook.demos import be_the_model, bug_grid, predict, watch
from dispatchlab.notebook.evals import eval_board, flaw_board, range_chart, verdict_explorer
from dispatchlab.notebook.labelling import group_notes, label_conversations, read_labels
from dispatchlab.notebook.programs import output_of_python
from dispatchlab.notebook.replays import replay

__all__ = [
    "be_the_model", "bug_grid", "check", "eval_board", "flaw_board", "group_notes", "hint",
    "label_conversations", "output_of_python", "predict", "range_chart", "read_labels", "replay",
    "solution", "verdict_explorer", "watch",
]  # fmt: skip

if _shell := ipython():
    _shell.events.register("post_run_cell", after_cell)
    if not os.environ.get("NBGRADER_EXECUTION"):
        _shell.events.register("pre_run_cell", freshness.before_cell)
        _shell.events.register("post_run_cell", freshness.after_cell)
    # Noted now, before any cell can change directory.
    lesson_here()
