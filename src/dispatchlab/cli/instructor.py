"""Commands for running a class."""

import gc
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
    lessons: Annotated[
        str | None, typer.Option(help="Which of our lessons it holds, such as 1,2,5, or none.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Take in our newer lessons. Your edits stay.")
    ] = False,
    earlier: Annotated[
        Path | None, typer.Option("--from", help="A course to copy, without students or dates.")
    ] = None,
) -> None:
    """Create a standard nbgrader course, with one assignment for each lesson, or change one."""
    from dispatchlab_grader.course.folder import Course
    from dispatchlab_grader.course.making import copy_course, lessons_named, set_up

    made, chosen = Course(folder), None if lessons is None else lessons_named(lessons)
    if earlier:
        copy_course(Course(earlier), made)
        print(
            "If you use nbgrader's exchange, set a new course_id in nbgrader_config.py. With the "
            "old one, `nbgrader collect` would bring in the earlier course's work."
        )
    if update and not made.exists:
        raise InputError(f"There is no course in {folder} to update.")
    for note in set_up(made, chosen, seed, solutions, update):
        print(note)
    release = folder / made.config.directory.release_directory
    print(f"The course is in {folder}. Give students the folders in {release}.")


@app.command(rich_help_panel=PANEL)
def grade(
    folder: CourseFolder,
    submissions: Annotated[
        Path | None, typer.Argument(help="A folder or a zip. Default: what the course holds.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, max=256, help="Default: cores + 2.")] = None,
    timeout: Annotated[
        float | None, typer.Option(min=1, help="Seconds for a student's cell.")
    ] = None,
    isolation: Annotated[
        bool | None, typer.Option(help="Keep them from your files and the network. Default: yes.")
    ] = None,
    canvas: Annotated[Path | None, typer.Option(help="A gradebook export to fill in.")] = None,
    moodle: Annotated[Path | None, typer.Option(help="A grading worksheet to fill in.")] = None,
    moodle_lessons: Annotated[
        str,
        typer.Option(help="The lessons that it is for, such as 2,3. Default: those sent there."),
    ] = "",
) -> None:
    """Grade a whole class, in any nbgrader course: marks, feedback, totals and a report."""
    from dispatchlab.running.launcher import default_jobs, launching

    # Nearly all that this process loads stays, so it need seldom look for garbage, and not at exit.
    gc.set_threshold(50_000)
    private = [path.resolve() for path in (folder, submissions) if path]
    # Started first, so that the kernels' imports load on one core while nbgrader's do on another.
    with launching(private) as launcher:
        from dispatchlab_grader.course.folder import Course

        if not Course(folder).read_settings().adopted:
            launcher.expect_checks()
        from dispatchlab_grader.intake.sheets import read_sheet
        from dispatchlab_grader.pipeline import Options, grade_class

        if moodle_lessons and not moodle:
            raise InputError("--moodle-lessons goes with --moodle.")
        sheets = [read_sheet(canvas, "canvas")] if canvas else []
        sheets += [read_sheet(moodle, "moodle")] if moodle else []
        lessons = [word.strip() for word in moodle_lessons.split(",") if word.strip()]
        options = Options(progress_bar, jobs or default_jobs(), timeout, isolation, sheets, lessons)
        grade_class(submissions, Course(folder), launcher, options)
    gc.freeze()


@app.command(rich_help_panel=PANEL)
def gradescope(
    lesson: Annotated[str, typer.Argument(help="An assignment's name or number.")],
    folder: CourseFolder,
) -> None:
    """Write a Gradescope autograder zip for one assignment, in the course's folder."""
    from dispatchlab.lessons.catalogue import lesson_named
    from dispatchlab_grader.course.assignments import handouts_of, load_assignment
    from dispatchlab_grader.course.folder import Course
    from dispatchlab_grader.course.making import working_on
    from dispatchlab_grader.course.releasing import release_what_changed
    from dispatchlab_grader.gradescope import write_autograder

    made = Course(folder)
    if not made.exists:
        raise InputError(f"There is no course in {folder}.")
    with working_on(made, lessons_if_new=[]) as (gradebook, _):
        release_what_changed(made, gradebook)
        handouts = handouts_of(made)
        name = lesson_named(lesson, handouts)
        out = folder / f"gradescope-{name}.zip"
        write_autograder(load_assignment(made, gradebook, name), handouts, out)
    print(f"Wrote {out}")


@app.command(rich_help_panel=PANEL)
def simulate_class(
    folder: Annotated[Path, typer.Argument(help="A new folder.")],
    lesson: Annotated[str, typer.Option(help="One of our lessons, by name or number.")] = "2",
    students: Annotated[int, typer.Option(min=1, max=5000)] = 20,
    seed: int = 0,
    tidy: Annotated[bool, typer.Option("--tidy", help="Damage no notebook.")] = False,
) -> None:
    """Make up a class's submissions, to try the grader on."""
    from dispatchlab_grader import simulated_class

    simulated_class.simulate_class(folder, lesson, students, seed, tidy=tidy)
    print(f"Wrote {students} simulated submissions. Try: dispatchlab grade {folder} --course trial")
