"""Takes one submission through repair, run and mark."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dispatchlab.lessons.assembly import Assembly
from dispatchlab.running.execution import Execution
from dispatchlab.running.launcher import Launcher
from dispatchlab.running.stalls import StallWatch
from dispatchlab_grader.course.assignments import Assignment
from dispatchlab_grader.intake.submissions import Submission
from dispatchlab_grader.mark import mark_as_missing, mark_notebook
from dispatchlab_grader.repair import repair_solution, repair_submission
from dispatchlab_grader.run import files_for, run_notebooks
from dispatchlab_grader.term.records import Record, Result

_TRIES = 3
STALLED = (
    f"The machine stalled, or the kernel was stopped, each of the {_TRIES} times that this was run."
)


@dataclass
class Graded:
    """A submission after marking, before anything is stored.

    Attributes:
        autograded: Each notebook as it was run.
        files: The files that lay beside them.
    """

    record: Record = field(default_factory=Record)
    autograded: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes | Path] = field(default_factory=dict)


class Grader:
    """The grader of one assignment's submissions."""

    def __init__(self, assignment: Assignment, launcher: Launcher) -> None:
        self.assignment = assignment
        self._launcher = launcher
        self._solutions_run: asyncio.Task[tuple[dict[str, Execution], bool]] | None = None

    async def grade(self, submission: Submission) -> Graded:
        assignment = self.assignment
        assemblies = repair_submission(submission, assignment)
        graded = Graded(files=files_for(submission, assignment))
        record = graded.record
        executions, has_stalled = await self._run(assemblies, graded.files)
        if has_stalled:
            record.flags.append(STALLED)
        for name, notebook in assignment.notebooks.items():
            if name in submission.damaged:
                record.flags.append(f"{name} could not be read, so it has no marks.")
            elif name not in assemblies:
                record.notebooks[name] = mark_as_missing(notebook)
                record.flags.append(f"{name} was not handed in, and got 0.")
            else:
                marked = mark_notebook(assemblies[name], executions[name], notebook, assignment)
                record.notebooks[name], graded.autograded[name] = marked.result, marked.autograded
                flags = [*marked.flags, *await self._doubts(name, marked.result)]
                where = f"{name}: " if len(assignment.notebooks) > 1 else ""
                record.flags += [where + flag for flag in dict.fromkeys(flags)]
                record.repairs += [where + repair for repair in assemblies[name].repairs]
        return graded

    async def _run(
        self, assemblies: dict[str, Assembly], files: Mapping[str, bytes | Path]
    ) -> tuple[dict[str, Execution], bool]:
        """Run the notebooks, and again if they failed while the machine stalled.

        It also says whether that was so on every try.
        """
        for _ in range(_TRIES):
            with StallWatch() as watch:
                executions = await run_notebooks(assemblies, files, self.assignment, self._launcher)
            jobs = [job for execution in executions.values() for job in execution.jobs.values()]
            has_failed = any(job.error or job.incident for job in jobs)
            if not (any(job.was_starved for job in jobs) or (has_failed and watch.has_stalled)):
                return executions, False
        return executions, True

    async def _doubts(self, name: str, result: Result) -> list[str]:
        """Name each failed test that the instructor's own solution fails here too.

        The cause may be a missing package, or a file or a network that the kernel cannot reach.
        """
        assignment, notebook = self.assignment, self.assignment.notebooks[name]
        failed = {mark.cell for mark in result.marks if mark.breaches}
        is_wholly_ours = not notebook.handout.is_plain and not assignment.files
        if not failed or not notebook.solutions or is_wholly_ours:
            return []
        if self._solutions_run is None:
            files = assignment.files | assignment.editable_files
            self._solutions_run = asyncio.ensure_future(
                self._run(repair_solution(assignment), files)
            )
        executions, _ = await self._solutions_run
        jobs = executions[name].jobs
        errors = {piece.grade_id: job.error for piece, job in jobs.items() if job.error}
        doubted = [cell for cell in errors if cell in failed]
        if not doubted:
            return []
        first = next(job.error for job in jobs.values() if job.error)
        return [
            f"The solution in source/ also fails {', '.join(doubted)} here, so the fault may not "
            f"be the student's. Its first error is {first.ename}: {first.evalue[:200]}"
        ]
