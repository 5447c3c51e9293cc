"""Takes one submission through repair, run and mark."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dispatchlab.running.execution import Execution
from dispatchlab.running.launcher import Launcher
from dispatchlab_grader.course.assignments import Assignment
from dispatchlab_grader.gradebook.records import Result, Status
from dispatchlab_grader.intake.submissions import Submission
from dispatchlab_grader.mark import mark_as_missing, mark_notebook
from dispatchlab_grader.repair import repair_solution, repair_submission
from dispatchlab_grader.run import files_for, run_notebooks


@dataclass
class Graded:
    """A submission after marking, before anything is stored.

    Attributes:
        results: The marks, by notebook. One that could not be read has none.
        autograded: Each notebook as it was run.
        files: The files that lay beside them.
        flags: What the instructor should look at.
    """

    results: dict[str, Result] = field(default_factory=dict)
    autograded: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes | Path] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)

    @property
    def status(self) -> Status:
        if self.flags:
            return "flagged"
        return "repaired" if self.repairs else "graded"


class Grader:
    """The grader of one assignment's submissions."""

    def __init__(self, assignment: Assignment, launcher: Launcher) -> None:
        self.assignment = assignment
        self._launcher = launcher
        self._solutions_run: asyncio.Task[dict[str, Execution]] | None = None

    async def grade(self, submission: Submission) -> Graded:
        assignment = self.assignment
        assemblies = repair_submission(submission, assignment)
        graded = Graded(files=files_for(submission, assignment))
        executions = await run_notebooks(assemblies, graded.files, assignment, self._launcher)
        for name, notebook in assignment.notebooks.items():
            if name in submission.damaged:
                graded.flags.append(f"{name} could not be read, so it has no marks.")
            elif name not in assemblies:
                graded.results[name] = mark_as_missing(notebook)
                graded.flags.append(f"{name} was not handed in, and got 0.")
            else:
                marked = mark_notebook(assemblies[name], executions[name], notebook, assignment)
                graded.results[name], graded.autograded[name] = marked.result, marked.autograded
                flags = [*marked.flags, *await self._doubts(name, marked.result)]
                where = f"{name}: " if len(assignment.notebooks) > 1 else ""
                graded.flags += [where + flag for flag in dict.fromkeys(flags)]
                graded.repairs += [where + repair for repair in assemblies[name].repairs]
        return graded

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
            running = run_notebooks(repair_solution(assignment), files, assignment, self._launcher)
            self._solutions_run = asyncio.ensure_future(running)
        jobs = (await self._solutions_run)[name].jobs
        errors = {piece.grade_id: job.error for piece, job in jobs.items() if job.error}
        doubted = [cell for cell in errors if cell in failed]
        if not doubted:
            return []
        first = next(job.error for job in jobs.values() if job.error)
        return [
            f"The solution in source/ also fails {', '.join(doubted)} here, so the fault may not "
            f"be the student's. Its first error is {first.ename}: {first.evalue[:200]}"
        ]
