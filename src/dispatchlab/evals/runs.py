"""Many trials of many cases on one bot, and the file that keeps them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from pydantic import TypeAdapter, ValidationError

from dispatchlab.documents import explain, read_own_json, write_atomically
from dispatchlab.errors import InputError
from dispatchlab.evals.cases import Case
from dispatchlab.evals.fitting import fitted
from dispatchlab.evals.graders import Verdict, grade
from dispatchlab.evals.judges import Judge, require_judge
from dispatchlab.evals.playing import Play, make_world
from dispatchlab.evals.release import MIN_PASS_RATE, release_blockers
from dispatchlab.evals.stats import wilson_interval
from dispatchlab.evals.trials import Bot, Trial
from dispatchlab.evals.workers import Job, Workers
from dispatchlab.evals.worlds import WorldMaker
from dispatchlab.transcript import Step

FORMAT = "dispatchlab.eval/1"


@dataclass(frozen=True)
class Result:
    """One graded trial in a run.

    Attributes:
        case: The case's name.
        trial: The number of the trial, counted from 0.
        steps: The conversation. Only a case's first trial with each set of findings keeps it.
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
        world: The name of the world, or nothing for the shop.
        judge: The name of the judge, if there is one.
    """

    name: str
    cases: list[Case]
    trials: int = 1
    seed: int = 0
    results: list[Result] = field(default_factory=list)
    world: str = ""
    judge: str = ""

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
        """Say whether each trial of each case passed. Those with no verdict are left out."""
        return {
            name: [result.verdict.passed for result in results if result.verdict.is_decided]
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

    def play(
        self,
        bot: Bot,
        *,
        world: WorldMaker | None = None,
        judge: Judge | None = None,
        workers: Workers | None = None,
    ) -> Iterator[Result]:
        """Run each trial that has no verdict yet, one round of all cases at a time.

        With no `workers`, the trials run in this thread, one by one, and have no deadline.
        """
        require_judge(self.cases, judge)
        sample = make_world(world)
        self.cases = [fitted(case, sample) for case in self.cases]
        self.results = [result for result in self.results if result.verdict.is_decided]
        done = {(result.case, result.trial) for result in self.results}
        shown = {_pattern(result.case, result.verdict) for result in self.results if result.steps}

        def keep(number: int, trial: Trial) -> Result:
            verdict = grade(trial)
            pattern = _pattern(trial.case.name, verdict)
            steps = [] if pattern in shown else trial.transcript.steps
            shown.add(pattern)
            result = Result(trial.case.name, number, verdict, steps)
            self.results.append(result)
            return result

        jobs = (
            Job(Play(bot, case, f"{self.seed}/{number}", world, judge), partial(keep, number))
            for number in range(self.trials)
            for case in self.cases
            if (case.name, number) not in done
        )
        if workers is None:
            return (job.keep(job.play.run(is_fitted=True)) for job in jobs)
        return self._then_in_order(workers.play(jobs))

    def _then_in_order(self, results: Iterator[Result]) -> Iterator[Result]:
        yield from results
        order = {case.name: position for position, case in enumerate(self.cases)}
        self.results.sort(key=lambda result: (result.trial, order[result.case]))

    def save(
        self, path: Path, baseline: "Run | None" = None, min_pass_rate: float = MIN_PASS_RATE
    ) -> None:
        """Write the run to a JSON file, with the release rule's verdict on it."""
        # Other threads may still be adding results.
        run = replace(self, results=list(self.results))
        blockers = release_blockers(run, baseline, min_pass_rate)
        head = {
            "format": FORMAT,
            "verdict": "blocked" if blockers else "ship",
            "blockers": blockers,
        }
        data = head | _FILE.dump_python(run, warnings=False)
        write_atomically(Path(path), json.dumps(data, default=repr))

    @staticmethod
    def load(path: Path) -> "Run":
        """Read a run that `save` wrote, whatever its size, or raise `InputError`."""
        data = read_own_json(Path(path))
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
    bot: Bot,
    cases: Sequence[Case],
    trials: int = 1,
    *,
    seed: int = 0,
    name: str = "bot",
    world: WorldMaker | None = None,
    judge: Judge | None = None,
    concurrency: int = 1,
    timeout: float | None = None,
) -> Run:
    """Play each case to the bot `trials` times, and grade each trial.

    Args:
        world: A function that makes a fresh `World`. The default is the shop.
        judge: `judge(question, messages)`, which gives a bool, or a bool and a reason.
        concurrency: The most trials to play at once.
        timeout: The seconds that each trial may take. A bot that needs more fails it.
    """
    run = Run(name, list(cases), trials, seed, world=_name_of(world), judge=_name_of(judge))
    workers = None if concurrency == 1 and timeout is None else Workers(concurrency, timeout)
    for _ in run.play(bot, world=world, judge=judge, workers=workers):
        pass
    return run


def _name_of(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__) if function else ""


def _pattern(case: str, verdict: Verdict) -> tuple[object, ...]:
    kinds = frozenset(finding.kind for finding in verdict.findings)
    return case, bool(verdict.error), kinds, *verdict.checks.values()
