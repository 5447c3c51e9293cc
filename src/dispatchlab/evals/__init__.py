"""Evals: cases, bots to run them on, graders, and the rule that decides a release."""

from dispatchlab.evals.bots import BOTS, FLAWS, SimulatedBot
from dispatchlab.evals.cases import Case, load_cases
from dispatchlab.evals.graders import CHECKS, grade
from dispatchlab.evals.release import release_blockers
from dispatchlab.evals.runs import Run, run_eval
from dispatchlab.evals.trials import CallRecord, Trial, TurnRecord, run_trial

__all__ = [
    "BOTS", "CHECKS", "FLAWS", "CallRecord", "Case", "Run", "SimulatedBot", "Trial", "TurnRecord",
    "grade", "load_cases", "release_blockers", "run_eval", "run_trial",
]  # fmt: skip
