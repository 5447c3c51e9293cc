"""Commands for running a class."""

import os
from pathlib import Path
from typing import Annotated

import typer

from dispatchlab.cli.progress import progress_bar
from dispatchlab.errors import InputError

app = typer.Typer()

PANEL = "Instructors"
CourseFolder = Annotated[Path, typer.Option("--course", help="The course's folder.")]


@app.command(rich_help_panel=PANEL)
def course(
    folder: Annotated[Path, typer.Argument(help="A new folder, or a course made before.")],
    seed: Annotated[str | None, typer.Option(help="For hidden tests. Default: random.")] = None,
    solutions: Annotated[
        bool | None, typer.Option(help="Let students call solution(). Default: no.")
    ] = None,
) -> None:
    """Create a standard nbgrader course, with one assignment for each lesson."""
    from dispatchlab_grader.course import Course

    made = Course(folder)
    with made.locked():
        made.create(seed, solutions)
    print(f"The course is in {folder}. Give students the notebooks in {folder / 'release'}.")


@app.command(rich_help_panel=PANEL)
def grade(
    submissions: Annotated[Path, typer.Argument(help="A folder or a zip.")],
    folder: CourseFolder,
    jobs: Annotated[int | None, typer.Option(min=1, max=256, help="Default: cores + 1.")] = None,
    timeout: Annotated[float, typer.Option(min=1, help="Seconds for a student's cell.")] = 20,
    canvas: Annotated[Path | None, typer.Option(help="A gradebook export to fill in.")] = None,
    moodle: Annotated[Path | None, typer.Option(help="A grading worksheet to fill in.")] = None,
) -> None:
    """Grade a whole class: marks, feedback, a report and grades.csv."""
    from dispatchlab_grader.classwork import grade_class
    from dispatchlab_grader.course import Course
    from dispatchlab_grader.sheets import CanvasSheet, MoodleSheet

    sheets: dict[str, CanvasSheet | MoodleSheet] = {}
    sheets |= {"canvas-upload.csv": CanvasSheet(canvas)} if canvas else {}
    sheets |= {"moodle-upload.csv": MoodleSheet(moodle)} if moodle else {}
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # A kernel often waits for the grader, so one more than the cores keeps them all busy.
    jobs = jobs or (cores or 1) + 1
    grade_class(submissions, Course(folder), jobs, timeout, sheets, progress_bar)


@app.command(rich_help_panel=PANEL)
def gradescope(
    lesson: Annotated[str, typer.Argument(help="Such as 02_dispatch.")],
    folder: CourseFolder,
) -> None:
    """Write a Gradescope autograder zip for one lesson, in the course's folder."""
    from dispatchlab_grader.course import Course
    from dispatchlab_grader.gradescope import write_autograder

    made, out = Course(folder), folder / f"gradescope-{Path(lesson).name}.zip"
    if not made.exists:
        raise InputError(f"There is no course in {folder}.")
    with made.locked():
        made.release_changed_lessons()
        write_autograder(made, lesson, out)
    print(f"Wrote {out}")


@app.command(rich_help_panel=PANEL)
def simulate_class(
    folder: Annotated[Path, typer.Argument(help="A new folder.")],
    lesson: str = "02_dispatch",
    students: Annotated[int, typer.Option(min=1, max=5000)] = 20,
    seed: int = 0,
    tidy: Annotated[bool, typer.Option("--tidy", help="Damage no notebook.")] = False,
) -> None:
    """Make up a class's submissions, to try the grader on."""
    from dispatchlab_grader import simulated_class

    simulated_class.simulate_class(folder, lesson, students, seed, tidy=tidy)
    print(f"Wrote {students} simulated submissions. Try: dispatchlab grade {folder} --course trial")
