"""The third stage: the repaired notebooks are run, among the files that nbgrader would give."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from dispatchlab.checking.blame import CHECKS_FOLDER
from dispatchlab.lessons.assembly import Assembly
from dispatchlab.running.conditions import Conditions, Desk
from dispatchlab.running.execution import Execution, execute
from dispatchlab.running.launcher import Launcher
from dispatchlab.running.runner import Runner
from dispatchlab_grader.course.assignments import Assignment
from dispatchlab_grader.intake.submissions import Submission


def files_for(submission: Submission, assignment: Assignment) -> dict[str, bytes | Path]:
    """Give the student's files, with the instructor's in place of any that have the same path."""
    taken = {PurePosixPath(name) for name in assignment.files}
    folders = {parent for path in taken for parent in path.parents}
    if assignment.has_checks:
        taken.add(PurePosixPath(CHECKS_FOLDER))
    theirs = {
        name: file.read()
        for name, file in submission.all_files().items()
        if (path := PurePosixPath(name)) not in folders and taken.isdisjoint([path, *path.parents])
    }
    return {**theirs, **assignment.files}


async def run_notebooks(
    assemblies: Mapping[str, Assembly],
    files: Mapping[str, bytes | Path],
    assignment: Assignment,
    launcher: Launcher,
) -> dict[str, Execution]:
    """Run the notebooks in turn, in one folder, so that each finds what those before it wrote."""
    desk = Desk(assignment.name, files)
    executions: dict[str, Execution] = {}
    for name, assembly in assemblies.items():
        notebook = assignment.notebooks[name]
        conditions = Conditions(
            desk,
            exercises=notebook.handout.exercise_ids,
            variables=assignment.variables,
            cell_seconds=notebook.cell_seconds,
            other_kernel=notebook.other_kernel,
            is_isolated=assignment.is_isolated,
        )
        has_more = len(executions) + 1 < len(assemblies)
        executions[name] = await execute(assembly, Runner(launcher, conditions, has_more))
        if assignment.has_checks:
            # No notebook may change the checks of the next.
            in_checks = f"{CHECKS_FOLDER}/"
            desk.files = {n: f for n, f in desk.files.items() if not n.startswith(in_checks)}
            desk.files |= {n: f for n, f in assignment.files.items() if n.startswith(in_checks)}
    return executions
