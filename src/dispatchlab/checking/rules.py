"""An exercise whose answer is code, held to named rules."""

import functools
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from dispatchlab.checking.blame import describe_failure, place_in_checks
from dispatchlab.checking.capture import Captured, captured
from dispatchlab.checking.deadline import Ending, run_with_deadline
from dispatchlab.checking.delegation import forbidden
from dispatchlab.checking.expectations import RuleBroken, breaches_raised, shows_attempts
from dispatchlab.checking.report import RULES_EXPLAINED, Breach, Report
from dispatchlab.checking.shrinking import Draws, smallest
from dispatchlab.starters import is_starter
from dispatchlab.transcript import Step, Transcript

F = TypeVar("F", bound=Callable[..., object])

DELEGATED = (
    "Your answer hands the job to the course's finished version of this exercise.\n"
    "Write that logic yourself."
)


@dataclass(frozen=True)
class Rule:
    """One promise of an exercise's text, and the function that tests an answer against it."""

    name: str
    title: str
    part: str | None
    test: Callable[..., object]
    cases: Sequence[object] | None
    tries: int | None

    def inputs(self, seed: str) -> Iterator[tuple[random.Random, tuple[object, ...]]]:
        """Give the random generator and the case, if there are cases, of each run."""
        cases = [()] if self.cases is None else [(case,) for case in self.cases]
        if self.tries is None:
            rng = random.Random(seed)
            yield from ((rng, case) for case in cases)
            return
        for position, case in enumerate(cases):
            yield Draws("plainest", replayed=[]), case
            for number in range(1, self.tries):
                yield Draws(f"{seed}/{position}/{number}"), case


class Failure(NamedTuple):
    """One run on which a rule did not hold."""

    breach: Breach
    ending: Ending

    @property
    def ends_the_check(self) -> bool:
        return self.ending.stuck_at is not None or self.breach.message == DELEGATED


@dataclass(kw_only=True)
class Exercise:
    """An exercise whose answer is code, which must keep each of its rules.

    Attributes:
        hints: What `hint` prints, one at a time.
        why: What `solution` prints below the answer.
        finished: Finished versions of the answer, to which it may not hand its job.
        id: The name of the file of checks. It is filled in when that file is loaded.

    Example:
        exercise = Exercise(hints=["Try abs."])

        @exercise.rule("The sign is dropped")
        def sign(size, rng):
            number = rng.randrange(1, 999)
            attempt(f"The number was {-number}.", size, -number).equals(number)
    """

    hints: Sequence[str] = ()
    why: str = ""
    finished: Sequence[Callable[..., object]] = ()
    id: str = ""
    rules: list[Rule] = field(default_factory=list)

    def rule(
        self,
        title: str,
        *,
        part: str | None = None,
        cases: Sequence[object] | None = None,
        tries: int | None = None,
    ) -> Callable[[F], F]:
        """Add `test(answer, rng)`, or `test(answer, rng, case)` for each case. It may be async.

        With `tries`, it runs that many times on other draws, of which the first are all as low as
        can be. The learner is then shown the smallest input found on which it breaks.
        """

        def add(test: F) -> F:
            fixed = None if cases is None else tuple(cases)
            self.rules.append(Rule(test.__name__, title, part, test, fixed, tries))
            return test

        return add

    @property
    def parts(self) -> set[str | None]:
        return {rule.part for rule in self.rules}

    def grade(
        self, answer: Any, seed: str, part: str | None = None, *, explain: bool = True
    ) -> Report:
        """Report which rules hold, and how each of the others is broken.

        Without `explain` it stops at the first broken rule, which settles the status.
        """
        rules = [rule for rule in self.rules if part in (None, rule.part)]
        breaches: list[Breach] = []
        runs: dict[str, Transcript] = {}
        held = starters = 0
        for rule in rules:
            is_explained = explain and len(breaches) < RULES_EXPLAINED
            failure = self._first_failure(rule, answer, seed, runs, smallest_input=is_explained)
            if failure is None:
                held += 1
                continue
            breaches.append(failure.breach)
            starters += is_starter(failure.ending.error)
            if failure.ends_the_check or not explain:
                break
        return Report(self.id, part, len(rules), held, breaches, starters < len(rules), runs)

    def accepts(self, answer: Any, seed: str, part: str | None = None) -> bool:
        return self.grade(answer, seed, part, explain=False).status == "right"

    def _first_failure(
        self, rule: Rule, answer: Any, seed: str, runs: dict[str, Transcript], smallest_input: bool
    ) -> Failure | None:
        """Run a rule until it breaks. A run on which it holds is put into `runs`."""
        with captured() as output, forbidden(self.finished) as tripped:
            run = functools.partial(_run, rule, answer, output, tripped, runs)
            for rng, case in rule.inputs(f"{seed}/{self.id}/{rule.name}"):
                if (failure := run(case, rng)) is None:
                    continue
                if smallest_input and isinstance(rng, Draws) and not failure.ends_the_check:
                    return smallest(failure, rng.drawn, functools.partial(run, case))
                return failure
        return None


def _run(
    rule: Rule,
    answer: Any,
    output: Captured,
    tripped: list[bool],
    runs: dict[str, Transcript],
    case: tuple[object, ...],
    rng: random.Random,
) -> Failure | None:
    """Run a rule once. `tripped` is filled if the answer calls a finished version of itself."""
    transcript, output.text = Transcript(), ""
    raised: list[RuleBroken] = []

    def test() -> object:
        breaches_raised.set(raised)
        return rule.test(answer, rng, *case)

    with transcript.recording():
        ending = run_with_deadline(test)
    error = raised[0] if raised else ending.error
    if tripped:
        message = DELEGATED
    elif isinstance(error, RuleBroken):
        message = str(error).strip()
    elif error is not None or ending.stuck_at is not None:
        message = describe_failure(ending)
    else:
        if transcript.steps and shows_attempts.get():
            runs[rule.title] = transcript
        return None
    steps = list(transcript.steps)
    if steps and steps[-1].kind != "rejected":
        steps.append(Step("crash", f"{rule.title}: {message}", failed=True))
    place = place_in_checks(error) if error else None
    breach = Breach(rule.name, rule.title, message, Transcript(steps), output.text, place)
    return Failure(breach, ending)
