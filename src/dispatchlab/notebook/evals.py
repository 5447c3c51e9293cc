"""The widgets of the lessons on evals. They load the eval library only when they are used."""

import random
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from dispatchlab.notebook.freshness import following

if TYPE_CHECKING:
    from dispatchlab.evals import Run
    from dispatchlab.widgets.eval_board import EvalBoard
    from dispatchlab.widgets.explorers import FlawSwitches, VerdictExplorer
    from dispatchlab.widgets.ranges import RangeChart


def range_chart(rows: Mapping[str, Sequence[float]], headings: Sequence[str]) -> "RangeChart":
    """Draw a bar for each label's `(low, high)`, or with a dot, `(low, high, rate)`.

    `headings` names the labels, and then each of the rates.
    """
    from dispatchlab.widgets.ranges import RangeChart

    return RangeChart(rows, headings)


def eval_board(*runs: "Run") -> "EvalBoard":
    """Cases by checks, for each run. The first is the baseline for the others."""
    from dispatchlab.widgets.eval_board import EvalBoard

    return following(EvalBoard(runs))


def flaw_board(*on: str) -> "FlawSwitches":
    """The course's cases on a simulated bot whose flaws can be switched on one at a time."""
    from dispatchlab.evals import FLAWS, SimulatedBot, load_cases, run_eval
    from dispatchlab.widgets.explorers import FlawSwitches

    cases = load_cases()

    def board_for(flaws: Sequence[str]) -> "EvalBoard":
        bot = SimulatedBot(dict.fromkeys(flaws, 1))
        return eval_board(run_eval(bot, cases, name="Simulated bot"))

    return FlawSwitches(board_for, FLAWS, on)


def verdict_explorer(
    old: float = 0.7, new: float = 0.8, cases: int = 6, trials: int = 1
) -> "VerdictExplorer":
    """Compare two simulated bots whose true pass rates are known, on more or fewer cases."""
    from dispatchlab.evals.release import compare_rates
    from dispatchlab.evals.stats import wilson_interval
    from dispatchlab.widgets.explorers import Measurement, VerdictExplorer

    def rate(truth: float, bot: str, case: str, trials: int) -> float:
        # A hard case is hard for both bots. This power of a uniform draw has the mean `truth`.
        chance = random.Random(case).random() ** (1 / truth - 1) if truth else 0
        luck = random.Random(f"{case}/{bot}")
        return fmean(luck.random() < chance for _ in range(trials))

    def measure(cases: int, trials: int, draw: int) -> Measurement:
        truths = {"Old bot": old, "New bot": new}
        rates = {
            bot: [rate(truth, bot, f"{draw}/{n}", trials) for n in range(cases)]
            for bot, truth in truths.items()
        }
        bots = {
            bot: (truths[bot], fmean(measured), wilson_interval(sum(measured), cases))
            for bot, measured in rates.items()
        }
        return Measurement(bots, compare_rates(*rates.values()))

    return VerdictExplorer(measure, cases, trials)
