"""Commands for the people of a term, and for what they have handed in."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dispatchlab.cli.instructor import PANEL, CourseFolder
from dispatchlab.cli.progress import progress_bar
from dispatchlab.errors import InputError
from dispatchlab.wording import counted

if TYPE_CHECKING:
    from dispatchlab_grader.office import Office
    from dispatchlab_grader.outputs.overview import Overview

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def roster(
    folder: CourseFolder,
    file: Annotated[
        Path | None, typer.Argument(help="A Canvas export, a Moodle worksheet, or a CSV with id.")
    ] = None,
    same: Annotated[
        tuple[str, str] | None, typer.Option(metavar="ID ID", help="Two ids of one person.")
    ] = None,
    remove: Annotated[
        str | None, typer.Option(metavar="ID", help="A student to remove, with their marks.")
    ] = None,
) -> None:
    """Import a class's students, or correct who is who. With no more than a course, list them."""
    from dispatchlab_grader.intake.roster import learn_roster
    from dispatchlab_grader.intake.sheets import read_sheet
    from dispatchlab_grader.outputs.summary import print_line

    sheet = read_sheet(file) if file else None
    if sheet and not sheet.people:
        raise InputError(f"{file} lists no student.")
    with _opened(folder, may_be_new=sheet is not None) as office:
        people, before = office.people, len(office.people.students)
        if sheet:
            learn_roster(sheet, office.term, people, office.reception)
        if same:
            people.merge([people.find(typed).id for typed in same])
        if remove:
            people.remove(people.find(remove).id)
        if not (sheet or same or remove):
            for student in people.students.values():
                aliases = dict.fromkeys(a.value for a in student.aliases if a.value != student.id)
                print_line("  ".join([student.id, student.name, *aliases]))
            return
        _bring_up_to_date(office)
        print(f"The course has {counted(len(people.students), 'student')}. It had {before}.")


@app.command(rich_help_panel=PANEL)
def attempts(
    student: Annotated[str, typer.Argument(help="An id, an alias or a full name.")],
    folder: CourseFolder,
    use: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Make this attempt the one that counts.")
    ] = None,
    latest: Annotated[
        str | None, typer.Option(metavar="LESSON", help="Undo --use: let the latest count.")
    ] = None,
    reviewed: Annotated[
        str | None, typer.Option(metavar="LESSON", help="Clear its flags: you have looked.")
    ] = None,
) -> None:
    """List what a student has handed in, and choose which attempt counts."""
    from dispatchlab.lessons.catalogue import lesson_named
    from dispatchlab_grader import decisions
    from dispatchlab_grader.outputs.history import history_of
    from dispatchlab_grader.outputs.queue import UNKNOWN_LESSON
    from dispatchlab_grader.outputs.summary import print_line

    with _opened(folder) as office:
        found, known = office.people.find(student), office.gradebook.assignment_ids()
        if use is not None:
            decisions.choose(office, found.id, use)
        if latest:
            decisions.follow_the_latest(office, found.id, lesson_named(latest, known))
        if reviewed:
            is_unplaced = reviewed == UNKNOWN_LESSON and reviewed not in known
            lesson = "" if is_unplaced else lesson_named(reviewed, known)
            decisions.mark_as_reviewed(office, found.id, lesson)
        overview = _bring_up_to_date(office, is_quiet=True)
        rows = [row for row in overview.rows.values() if row.student == found.id]
        print_line(f"{found.id} {found.name}".strip() + ("" if rows else " has handed in nothing."))
        for row in rows:
            score = "" if row.score is None else f"{row.score:g} of {row.max_score:g}, "
            print_line(f"{row.assignment or UNKNOWN_LESSON}: {score}{row.status}. {row.notes}")
            for line in history_of(row):
                standing = f"  <- {line.standing}" if line.standing else ""
                print_line(f"  {line.position}. {line.source}, {line.when}: {line.marks}{standing}")


@app.command(rich_help_panel=PANEL)
def settle(
    folder: CourseFolder,
    numbers: Annotated[
        list[int] | None, typer.Argument(help="Questions' numbers, from the report.")
    ] = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Whose it is. A new id adds a student.")
    ] = None,
    discard: Annotated[bool, typer.Option("--discard", help="It is no student's.")] = False,
    by_name: Annotated[
        bool, typer.Option("--by-name", help="Take each for the one student with its name.")
    ] = False,
) -> None:
    """Say whose work a file is, or who a roster's row is, where the grader would have to guess."""
    from dispatchlab_grader.intake import roster as rosters

    if [bool(student), discard, by_name].count(True) != 1 or bool(numbers) == by_name:
        raise InputError("Give a question's number with --student ID or --discard, or --by-name.")
    with _opened(folder) as office:
        for number in numbers or ():
            rosters.settle(number, student, office.term, office.people)
        settled = (
            rosters.settle_by_name(office.term, office.people) if by_name else len(numbers or ())
        )
        _bring_up_to_date(office)
        print(f"Settled {settled}.")


@contextlib.contextmanager
def _opened(folder: Path, may_be_new: bool = False) -> Iterator["Office"]:
    from dispatchlab_grader.course.folder import Course
    from dispatchlab_grader.pipeline import opened

    if not (may_be_new or Course(folder).exists):
        raise InputError(f"There is no course in {folder}.")
    with opened(Course(folder)) as office:
        yield office


def _bring_up_to_date(office: "Office", is_quiet: bool = False) -> "Overview":
    from dispatchlab.running.launcher import default_jobs, launching
    from dispatchlab_grader.pipeline import Options, bring_up_to_date

    office.reception.attribute()
    office.match_the_policy_to_people(is_strict=False)
    with launching([office.course.folder]) as launcher:
        options = Options(progress_bar, default_jobs())
        return bring_up_to_date(office, launcher, options, reported=set(), is_quiet=is_quiet)
