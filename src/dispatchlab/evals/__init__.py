"""Evals: worlds, cases, bots to run them on, graders, and the rule that decides a release."""

from typing import TYPE_CHECKING, Any

from dispatchlab.evals import defaults
from dispatchlab.evals.calls import CallRecord
from dispatchlab.evals.case_files import load_cases
from dispatchlab.evals.cases import Case
from dispatchlab.evals.graders import CHECKS, grade
from dispatchlab.evals.playing import run_trial
from dispatchlab.evals.release import release_blockers
from dispatchlab.evals.runs import Run, run_eval
from dispatchlab.evals.trials import Trial, TurnRecord
from dispatchlab.evals.worlds import World

if TYPE_CHECKING:
    BOTS: dict[str, Any]
    FLAWS: dict[str, str]
    SimulatedBot: Any

__all__ = [
    "BOTS", "CHECKS", "FLAWS", "CallRecord", "Case", "Run", "SimulatedBot", "Trial", "TurnRecord",
    "World", "grade", "load_cases", "release_blockers", "run_eval", "run_trial",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in ("BOTS", "FLAWS", "SimulatedBot"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(defaults.bots(), name)
