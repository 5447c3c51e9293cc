"""Proves a lesson's checks, by grading its solution, its starters and its known answers."""

import asyncio
import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from dispatchlab.authoring.known_answers import KnownAnswer, read_known_answers
from dispatchlab.authoring.text import LessonText
from dispatchlab.errors import LessonError
from dispatchlab.lessons.assembly import Assembly, Piece
from dispatchlab.lessons.cells import grade_id, role_of, without_markers
from dispatchlab.lessons.dependencies import Dependencies
from dispatchlab.lessons.folder import Lesson
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.repair import repair
from dispatchlab.running.execution import Execution, jobs_for
from dispatchlab.running.jobs import Job
from dispatchlab.running.launcher import default_jobs
from dispatchlab.running.receipts import BrokenRule, has_passed, receipts_of
from dispatchlab.running.runner import Runner


class Proof:
    """The proof of one lesson. Each answer is run as the class grader would run it."""

    def __init__(
        self, lesson: Lesson, text: LessonText, released: Any, new_runner: Callable[[], Runner]
    ) -> None:
        self._lesson = lesson
        self._text = text
        self._new_runner = new_runner
        cells = text.notebook.cells
        tests = {grade_id(cell): cell.source for cell in cells if role_of(cell) == "test"}
        self._handout = Handout(released, tests)
        self._solutions = {
            grade_id(cell): without_markers(cell.source)
            for cell in cells
            if role_of(cell) in ("answer", "written")
        }
        self.exercise_ids = self._handout.exercise_ids
        self.known_answers = [
            (exercise, answer)
            for exercise in self.exercise_ids
            for answer in read_known_answers(lesson.answers_file(exercise))
        ]

    def right_answers(self, exercise: str) -> list[KnownAnswer]:
        """Give an exercise's solution, and then its known right answers."""
        line = self._text.first_lines[exercise]
        solution = KnownAnswer(self._text.path, line, "solution", None, self._solutions[exercise])
        known = [answer for each, answer in self.known_answers if each == exercise]
        return [solution, *(answer for answer in known if answer.breaks is None)]

    def answer_name(self, exercise: str) -> str:
        """Give the code that an exercise's check passes as the answer."""
        calls = (call for calls in self._handout.checks.values() for call in calls)
        return next(call.answer for call in calls if call.exercise == exercise)

    async def run_in_place_of_checks(self, exercise: str, jobs: Sequence[Job]) -> None:
        """Run the solved cells that an exercise needs, and then these jobs."""
        pieces = _pieces_for(exercise, self._answered(self._solutions))
        needed = jobs_for(piece for piece in pieces if not piece.checks)
        await self._new_runner().run([*needed.values(), *jobs])

    async def mistakes(self) -> list[LessonError]:
        found = [*await self._of_the_solution(), *await self._of_the_starters()]
        if found:
            return found
        turns = asyncio.Semaphore(default_jobs())

        async def in_turn(exercise: str, answer: KnownAnswer) -> LessonError | None:
            async with turns:
                return await self._of_a_known_answer(exercise, answer)

        results = await asyncio.gather(*(in_turn(*pair) for pair in self.known_answers))
        return [mistake for mistake in results if mistake]

    async def _of_the_solution(self) -> list[LessonError]:
        execution = await self._run(self._answered(self._solutions).pieces)
        found = []
        for piece, job in execution.jobs.items():
            wrote_to_stderr = any(output.get("name") == "stderr" for output in job.outputs)
            has_failed = (
                not has_passed(piece, job) if piece.checks else job.error or wrote_to_stderr
            )
            if piece.kind == "test" and has_failed:
                problem = (
                    f"The solution fails here when it is graded. {why_not(self._lesson, job)}\n"
                    "The grader has no network, and may skip a cell that is not a given one."
                )
                found.append(self._text.mistake(piece.grade_id, problem))
        return found

    async def _of_the_starters(self) -> list[LessonError]:
        execution = await self._run(self._answered({}).pieces)
        problem = (
            'With the starter as it is, the check must say "not attempted", and it {}. Keep the '
            "solution between `### BEGIN SOLUTION` and `### END SOLUTION` inside a function or a "
            "method, and have each rule call it."
        )
        found = []
        for exercise in self._handout.exercise_ids:
            for job in execution.checks_of(exercise).values():
                statuses = [receipt.status for receipt in receipts_of(job)]
                if statuses != ["not attempted"]:
                    did = f'says "{statuses[0]}"' if statuses else "does not run"
                    found.append(self._text.mistake(exercise, problem.format(did)))
                    break
        return found

    async def _of_a_known_answer(self, exercise: str, answer: KnownAnswer) -> LessonError | None:
        assembly = self._answered({**self._solutions, exercise: answer.source})
        execution = await self._run(_pieces_for(exercise, assembly))
        checks = execution.checks_of(exercise)
        failed = [job for piece, job in checks.items() if not has_passed(piece, job)]
        broken = list(dict.fromkeys(rule.rule for job in failed for rule in _broken_in(job)))
        own = next(job for piece, job in execution.jobs.items() if piece.grade_id == exercise)
        if own.error:
            return answer.mistake(f"This answer does not run. {why_not(self._lesson, own)}")
        if answer.breaks is None and failed:
            return answer.mistake(f"This right answer fails. {why_not(self._lesson, failed[0])}")
        if answer.breaks and not failed:
            return answer.mistake(f"This wrong answer passes. It should break {answer.breaks}.")
        if answer.breaks and answer.breaks not in broken:
            instead = ", ".join(broken) or "no rule"
            return answer.mistake(
                f"This answer should break {answer.breaks}, but breaks {instead}."
            )
        return None

    def _answered(self, answers: Mapping[str, str]) -> Assembly:
        cells = copy.deepcopy(self._handout.cells)
        for cell in cells:
            cell["source"] = answers.get(grade_id(cell), cell["source"])
        return repair({"cells": cells}, self._handout)

    async def _run(self, pieces: list[Piece]) -> Execution:
        jobs = jobs_for(pieces)
        await self._new_runner().run(list(jobs.values()))
        return Execution(jobs)


def _pieces_for(exercise: str, assembly: Assembly) -> list[Piece]:
    """Choose the cells to run for one exercise, which leaves out the tests of the others."""
    dependencies = Dependencies(assembly)
    if not assembly.handout.is_plain:
        return dependencies.needed_by(exercise)
    own_checks = dependencies.checks_of(exercise)
    return [piece for piece in assembly.pieces if piece.kind != "test" or piece in own_checks]


def _broken_in(job: Job) -> Iterator[BrokenRule]:
    return (rule for receipt in receipts_of(job) for rule in receipt.breaches)


def why_not(lesson: Lesson, job: Job) -> str:
    """Tell an author why a cell failed, with the line of the rule if one was broken."""
    for rule in _broken_in(job):
        checks = f"{lesson.name}/{lesson.checks_folder.name}"
        place = f", at {checks}/{rule.place[0]}:{rule.place[1]}" if rule.place else ""
        return f'It breaks the rule "{rule.title}"{place}.\n{rule.message}'
    if job.error:
        return f"{job.error.ename}: {job.error.evalue}"
    return "It writes to stderr, for which nbgrader gives no marks."
