"""What a lesson's cells call."""

from dispatchlab.notebook.checks import check, hint, replay, solution
from dispatchlab.notebook.demos import be_the_model, bug_grid, predict, watch

__all__ = ["be_the_model", "bug_grid", "check", "hint", "predict", "replay", "solution", "watch"]
