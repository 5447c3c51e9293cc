"""What a lesson's cells call."""

from dispatchlab.notebook.checks import check, hint, replay, solution
from dispatchlab.notebook.demos import be_the_model, bug_grid, predict, watch
from dispatchlab.notebook.evals import eval_board, flaw_board, verdict_explorer

__all__ = [
    "be_the_model", "bug_grid", "check", "eval_board", "flaw_board", "hint", "predict", "replay",
    "solution", "verdict_explorer", "watch",
]  # fmt: skip
