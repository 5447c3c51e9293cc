"""An exercise whose answer is code, held to named rules."""

import functools
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dispatchlab.checking.blame import describe_failure, place_in_checks
from dispatchlab.checking.capture import captured
from dispatchlab.checking.deadline import Ending, run_with_deadline
from dispatchlab.checking.delegation import forbidden
from dispatchlab.checking.expectations import RuleBroken
from dispatchlab.checking.report import Breach, Report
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

    def inputs(self) -> Iterator[tuple[object, ...]]:
        return iter([()]) if self.cases is None else ((case,) for case in self.cases)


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
        self, title: str, *, part: str | None = None, cases: Sequence[object] | None = None
    ) -> Callable[[F], F]:
        """Add `test(answer, rng)`, or `test(answer, rng, case)` for each case. It may be async."""

        def add(test: F) -> F:
            self.rules.append(Rule(test.__name__, title, part, test, cases))
            return test

        return add

    @property
    def parts(self) -> set[str | None]:
        return {rule.part for rule in self.rules}

    def grade(self, answer: Any, seed: str, part: str | None = None) -> Report:
        rules = [rule for rule in self.rules if part in (None, rule.part)]
        held, starters, breaches = 0, 0, []
        for rule in rules:
            broken = self._first_breach(
                rule, answer, random.Random(f"{seed}/{self.id}/{rule.name}")
            )
            if broken is None:
                held += 1
                continue
            breach, run = broken
            breaches.append(breach)
            starters += is_starter(run.error)
            if run.stuck_at is not None or breach.message == DELEGATED:
                break
        return Report(self.id, part, len(rules), held, breaches, attempted=starters < len(rules))

    def _first_breach(
        self, rule: Rule, answer: Any, rng: random.Random
    ) -> tuple[Breach, Ending] | None:
        for case in rule.inputs():
            transcript = Transcript()
            with transcript.recording(), captured() as output, forbidden(self.finished) as tripped:
                run = run_with_deadline(functools.partial(rule.test, answer, rng, *case))
                if tripped:
                    message = DELEGATED
                elif isinstance(run.error, RuleBroken):
                    message = str(run.error).strip()
                elif run.error is not None or run.stuck_at is not None:
                    message = describe_failure(run)
                else:
                    continue
            steps = list(transcript.steps)
            if steps and steps[-1].kind != "rejected":
                steps.append(Step("crash", f"{rule.title}: {message}", failed=True))
            place = place_in_checks(run.error) if run.error else None
            breach = Breach(rule.name, rule.title, message, Transcript(steps), output.text, place)
            return breach, run
        return None
