"""The second stage: each handed-in notebook is put together with the course's own tests."""

from dispatchlab.lessons.assembly import Assembly
from dispatchlab.lessons.cells import grade_id
from dispatchlab.lessons.reading import parse_notebook
from dispatchlab.lessons.repair import repair
from dispatchlab_grader.course.assignments import Assignment
from dispatchlab_grader.intake.submissions import Submission


def repair_submission(submission: Submission, assignment: Assignment) -> dict[str, Assembly]:
    """Repair each notebook that was handed in, in the order in which they are to run."""
    return {
        name: repair(parse_notebook(submission.notebooks[name].read()), notebook.handout)
        for name, notebook in assignment.notebooks.items()
        if name in submission.notebooks
    }


def repair_solution(assignment: Assignment) -> dict[str, Assembly]:
    """Make the notebooks that the instructor would have handed in."""
    assemblies = {}
    for name, notebook in assignment.notebooks.items():
        cells = [
            {**cell, "source": notebook.solutions.get(grade_id(cell), cell["source"])}
            for cell in notebook.handout.cells
        ]
        assemblies[name] = repair({"cells": cells}, notebook.handout)
    return assemblies
