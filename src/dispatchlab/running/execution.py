"""Runs a repaired notebook, and then by itself each exercise that another cell may have spoiled."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from dispatchlab.checking.report import Status
from dispatchlab.lessons.assembly import Assembly, Piece
from dispatchlab.lessons.dependencies import Dependencies
from dispatchlab.running.jobs import Job
from dispatchlab.running.receipts import has_passed, receipts_of
from dispatchlab.running.runner import Runner


@dataclass
class Execution:
    """What came of running a notebook.

    Attributes:
        jobs: The outputs of each cell that ran.
        rescued: The exercises that failed in the whole notebook, but passed by themselves.
    """

    jobs: dict[Piece, Job]
    rescued: list[str] = field(default_factory=list)

    def checks_of(self, exercise: str) -> dict[Piece, Job]:
        """Give the cells that check an exercise, with their outputs."""
        return {
            piece: job
            for piece, job in self.jobs.items()
            if any(call.exercise == exercise for call in piece.checks)
        }

    def status_of(self, exercise: str) -> Status:
        checks = self.checks_of(exercise)
        failed = [job for piece, job in checks.items() if not has_passed(piece, job)]
        if checks and not failed:
            return "right"
        statuses = [[receipt.status for receipt in receipts_of(job)] for job in failed]
        return "not attempted" if all(s == ["not attempted"] for s in statuses) else "wrong"


async def execute(assembly: Assembly, runner: Runner) -> Execution:
    execution, dependencies = Execution(jobs_for(assembly.pieces)), Dependencies(assembly)
    jobs = execution.jobs
    # Plain tests cannot be run by themselves, so their notebook is always run to its end.
    patience = math.inf if assembly.handout.is_plain else 2
    left = await runner.run(list(jobs.values()), lost_checks=patience)
    for exercise in (piece.grade_id for piece in assembly.pieces if piece.is_attempted):
        failed = [p for p in dependencies.checks_of(exercise) if not has_passed(p, jobs[p])]
        unreached = [piece for piece in failed if jobs[piece] in left]
        if unreached or (failed and dependencies.could_disturb(exercise)):
            alone = jobs_for(dependencies.needed_by(exercise))
            await runner.run(list(alone.values()))
            spoiled = [p for p in failed if has_passed(p, alone[p]) and p not in unreached]
            jobs |= {p: job for p, job in alone.items() if p in spoiled or jobs[p] in left}
            if spoiled:
                execution.rescued.append(exercise)
    return execution


def jobs_for(pieces: Iterable[Piece]) -> dict[Piece, Job]:
    return {p: Job(encodable(p.source), is_check=bool(p.checks)) for p in pieces if p.runs}


def encodable(text: str) -> str:
    """Replace each half of a surrogate pair, which JSON can carry and no encoding can."""
    return text.encode(errors="replace").decode()
