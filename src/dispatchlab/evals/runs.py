"""Many trials of many cases on one bot, and the file that keeps them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from pydantic import TypeAdapter, ValidationError

from dispatchlab.documents import explain, read_document, write_atomically
from dispatchlab.errors import InputError
from dispatchlab.evals.cases import Case
from dispatchlab.evals.graders import Verdict, grade
from dispatchlab.evals.stats import wilson_interval
from dispatchlab.evals.trials import Bot, run_trial
from dispatchlab.transcript import Step

FORMAT = "dispatchlab.eval/1"


@dataclass(frozen=True)
class Result:
    """One graded trial in a run.

    Attributes:
        case: The case's name.
        trial: The number of the trial, counted from 0.
        steps: The conversation. Only a case's first trial with each pattern of checks keeps it.
    """

    case: str
    trial: int
    verdict: Verdict
    steps: list[Step] = field(default_factory=list)


@dataclass
class Run:
    """One bot's graded trials on a list of cases.

    Attributes:
        trials: How many times each case is played.
        results: The trials that have been played so far.
    """

    name: str
    cases: list[Case]
    trials: int = 1
    seed: int = 0
    results: list[Result] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.trials < 1 or not self.cases:
            raise InputError("A run needs at least one case and one trial.")
        if len({case.name for case in self.cases}) < len(self.cases):
            raise InputError("Each case of a run needs a name of its own.")

    def by_case(self) -> dict[str, list[Result]]:
        """Group the results by the name of their case."""
        grouped: dict[str, list[Result]] = {case.name: [] for case in self.cases}
        for result in self.results:
            grouped[result.case].append(result)
        return grouped

    def outcomes(self) -> dict[str, list[bool]]:
        """Say whether each trial of each case passed. Those lost to a provider are left out."""
        return {
            name: [result.verdict.passed for result in results if not result.verdict.error]
            for name, results in self.by_case().items()
        }

    def rates(self) -> dict[str, float]:
        """Return the pass rate of each case that has a verdict."""
        return {name: fmean(passes) for name, passes in self.outcomes().items() if passes}

    def findings(self) -> Counter[str]:
        """Count, for each kind of finding, the trials that have one."""
        counts: Counter[str] = Counter()
        for result in self.results:
            counts.update(sorted({finding.kind for finding in result.verdict.findings}))
        return counts

    @property
    def errors(self) -> list[str]:
        return [result.verdict.error for result in self.results if result.verdict.error]

    @property
    def pass_rate(self) -> float | None:
        """The mean of the cases' pass rates, or None if no trial has a verdict."""
        rates = self.rates()
        return fmean(rates.values()) if rates else None

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the pass rate.

        It counts cases, not trials: more trials of one case say nothing about other cases.
        """
        rates = self.rates()
        return wilson_interval(sum(rates.values()), len(rates))

    def play(self, bot: Bot) -> Iterator[Result]:
        """Run each trial that has no verdict yet, one round of all cases at a time."""
        self.results = [r for r in self.results if not r.verdict.error or r.verdict.findings]
        done = {(result.case, result.trial) for result in self.results}
        shown = {_pattern(result.case, result.verdict) for result in self.results if result.steps}
        for number in range(self.trials):
            for case in (case for case in self.cases if (case.name, number) not in done):
                trial = run_trial(bot, case, f"{self.seed}/{number}")
                verdict = grade(trial)
                pattern = _pattern(case.name, verdict)
                steps = [] if pattern in shown else trial.transcript.steps
                shown.add(pattern)
                self.results.append(Result(case.name, number, verdict, steps))
                yield self.results[-1]

    def save(self, path: Path) -> None:
        """Write the run to a JSON file."""
        data = _FILE.dump_python(self, warnings=False)
        write_atomically(path, json.dumps({"format": FORMAT, **data}, default=repr))

    @staticmethod
    def load(path: Path) -> "Run":
        """Read a run that `save` wrote, or raise `InputError`."""
        data = read_document(path)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError(f"{path} is not a file of results in the format {FORMAT}.")
        try:
            run = _FILE.validate_python(data)
        except ValidationError as error:
            raise InputError(f"{path}: {explain(error.errors()[0])}") from None
        if unknown := {result.case for result in run.results} - {case.name for case in run.cases}:
            raise InputError(f"{path}: results: there is no case {min(unknown)!r}")
        return run


_FILE = TypeAdapter(Run)


def run_eval(
    bot: Bot, cases: Sequence[Case], trials: int = 1, *, seed: int = 0, name: str = "bot"
) -> Run:
    """Play each case to the bot `trials` times, and grade each trial."""
    run = Run(name, list(cases), trials, seed)
    for _ in run.play(bot):
        pass
    return run


def _pattern(case: str, verdict: Verdict) -> tuple[object, ...]:
    return case, bool(verdict.error), *verdict.checks.values()
