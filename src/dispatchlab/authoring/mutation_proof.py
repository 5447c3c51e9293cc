"""Proves that a lesson's checks refuse mutants of its solutions and of its known right answers."""

import ast
import asyncio
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from dispatchlab.authoring.known_answers import KnownAnswer, read_allowed_survivors
from dispatchlab.authoring.proof import Proof
from dispatchlab.checking import Exercise, SuiteExercise
from dispatchlab.errors import LessonError
from dispatchlab.lessons.folder import Lesson
from dispatchlab.mutation import habits, slips, weak_tests
from dispatchlab.mutation.mutants import Mutant, mutants_of
from dispatchlab.mutation.trial import VERDICT_TYPE
from dispatchlab.running.jobs import Job
from dispatchlab.running.launcher import default_jobs


@dataclass(frozen=True)
class Selection:
    """The mutants to try.

    Attributes:
        exercises: The ids of the exercises to mutate. With none, all are.
        sample: How many mutants of each answer to pick at random, if not all.
    """

    exercises: Sequence[str] = ()
    sample: int | None = None


@dataclass
class Score:
    """What became of one exercise's mutants.

    Attributes:
        is_a_suite: Whether the exercise asks for tests, whose mutants are weaker tests.
        survivors: Each mutant that the check accepted, after the answer that it was made from.
        mistakes: What the author must put right: a survivor with no reason, or a stale reason.
    """

    exercise: str
    is_a_suite: bool
    tried: int = 0
    survivors: list[tuple[KnownAnswer, Mutant]] = field(default_factory=list)
    mistakes: list[LessonError] = field(default_factory=list)

    @property
    def killed(self) -> int:
        return self.tried - len(self.survivors)


class MutationProof:
    """The mutation proof of one lesson. Mutants run in the kernel that the class grader uses."""

    def __init__(self, lesson: Lesson, proof: Proof, selection: Selection) -> None:
        self._lesson = lesson
        self._proof = proof
        self._selection = selection
        self._turns = asyncio.Semaphore(default_jobs())

    async def scores(self, exercises: Sequence[Exercise | SuiteExercise]) -> list[Score]:
        wanted = self._selection.exercises
        chosen = [exercise for exercise in exercises if not wanted or exercise.id in wanted]
        return await asyncio.gather(*map(self._score, chosen))

    async def _score(self, exercise: Exercise | SuiteExercise) -> Score:
        score = Score(exercise.id, isinstance(exercise, SuiteExercise))
        answers = self._proof.right_answers(exercise.id)
        try:
            made = await asyncio.gather(*(self._mutants_of(answer, score) for answer in answers))
        except LessonError as mistake:
            score.mistakes.append(mistake)
            return score
        batches = zip(answers, _without_repeats(made), strict=True)
        await asyncio.gather(*(self._try(mutants, answer, score) for answer, mutants in batches))
        score.survivors.sort(key=lambda survivor: answers.index(survivor[0]))
        score.mistakes += list(self._against_the_list(score))
        return score

    async def _try(self, mutants: list[Mutant], answer: KnownAnswer, score: Score) -> None:
        mutants = self._sample_of(mutants, answer)
        sources = [mutant.source for mutant in mutants]
        *verdicts, control = await self._judge(score.exercise, [*sources, answer.source])
        if not control.get("is_accepted"):
            problem = (
                "This right answer fails after its mutants have run, so their failures prove "
                "nothing. Can an answer change a list or a dict that the checks keep?"
            )
            score.mistakes.append(answer.mistake(problem))
            return
        score.tried += len(mutants)
        for mutant, verdict in zip(mutants, verdicts, strict=True):
            if verdict.get("is_accepted"):
                score.survivors.append((answer, mutant))

    async def _mutants_of(self, answer: KnownAnswer, score: Score) -> list[Mutant]:
        try:
            ast.parse(answer.source)
        except SyntaxError:
            raise answer.mistake("Only plain Python can be mutated, with no magics.") from None
        [traced] = await self._judge(score.exercise, [answer.source], trace=not score.is_a_suite)
        if not traced.get("is_accepted"):
            raise answer.mistake("This right answer fails. Build without --mutate to see why.")
        if score.is_a_suite:
            return mutants_of(answer.source, weak_tests.OPERATORS, {})
        operators = [*slips.OPERATORS, *habits.OPERATORS]
        return mutants_of(answer.source, operators, dict(traced["kinds"]))

    def _sample_of(self, mutants: list[Mutant], answer: KnownAnswer) -> list[Mutant]:
        size = self._selection.sample
        if size is None or size >= len(mutants):
            return mutants
        return random.Random(answer.source).sample(mutants, size)

    async def _judge(
        self, exercise: str, sources: Sequence[str], trace: bool = False
    ) -> list[dict[str, Any]]:
        """Give a verdict on each source. It is empty for one that took its kernel down."""
        name = self._proof.answer_name(exercise)
        judge = '__import__("importlib").import_module("dispatchlab.mutation.trial").judge'
        jobs = [
            Job(f"{judge}({exercise!r}, {name!r}, {source!r}, trace={trace})", is_check=True)
            for source in sources
        ]
        async with self._turns:
            await self._proof.run_in_place_of_checks(exercise, jobs)
        published = ([o.get("data", {}).get(VERDICT_TYPE) for o in job.outputs] for job in jobs)
        return [next(filter(None, verdicts), {}) for verdicts in published]

    def _against_the_list(self, score: Score) -> Iterator[LessonError]:
        path = self._lesson.answers_file(score.exercise)
        allowed = read_allowed_survivors(path)
        for answer, mutant in score.survivors:
            if mutant.name not in allowed:
                yield answer.mistake(f"Survived: {mutant.name}")
        if self._selection.sample is None and not score.mistakes:
            survived = {mutant.name for _, mutant in score.survivors}
            for name, line in allowed.items():
                if name not in survived:
                    yield LessonError(path, line, f"No such mutant survives. Take it out: {name}")


def _without_repeats(batches: Sequence[list[Mutant]]) -> Iterator[list[Mutant]]:
    """Leave out each mistake that was already made in the same line of an earlier answer."""
    made: set[str] = set()
    for mutants in batches:
        yield [mutant for mutant in mutants if mutant.name not in made]
        made.update(mutant.name for mutant in mutants)
