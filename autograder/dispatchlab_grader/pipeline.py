"""Leads a command through the stages: what it brings is taken in, and all is brought up to date."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dispatchlab.errors import InputError
from dispatchlab.lessons.catalogue import installed_lessons, lesson_named
from dispatchlab.running.launcher import Launcher
from dispatchlab_grader.course.assignments import handouts_of
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.course.making import working_on
from dispatchlab_grader.course.policy import POLICY_FILE, read_policy
from dispatchlab_grader.course.releasing import release_what_changed
from dispatchlab_grader.gradebook.dates import write_dates, write_penalties
from dispatchlab_grader.gradebook.students import (
    follow_the_attempts,
    follow_the_gradebook,
    write_students,
)
from dispatchlab_grader.grading import Grading, ProgressBar
from dispatchlab_grader.intake.collected import newly_collected
from dispatchlab_grader.intake.files import Files, list_files, without_ignored
from dispatchlab_grader.intake.roster import learn_roster
from dispatchlab_grader.intake.sheets import Sheet
from dispatchlab_grader.intake.sorting import HandIn
from dispatchlab_grader.migration import migrate
from dispatchlab_grader.office import Office
from dispatchlab_grader.outputs.overview import Overview
from dispatchlab_grader.outputs.summary import print_summary
from dispatchlab_grader.outputs.writing import write_outputs
from dispatchlab_grader.term.store import SavedSheet, open_term


@dataclass
class Options:
    """How to grade.

    Attributes:
        jobs: How many submissions run at a time.
        cell_seconds: If given, the time for a student's cell in the work that is named.
        is_isolated: If given, whether that work is confined.
        sheets: The sheets to learn from and fill in.
        moodle_lessons: The lessons that the Moodle worksheet is for, as they were typed.
    """

    progress_bar: ProgressBar
    jobs: int = 1
    cell_seconds: float | None = None
    is_isolated: bool | None = None
    sheets: Sequence[Sheet] = ()
    moodle_lessons: Sequence[str] = ()


@contextlib.contextmanager
def opened(course: Course) -> Iterator[Office]:
    """Lock and open a course, and take in what has been done to it through nbgrader."""
    with working_on(course, list(installed_lessons())) as (gradebook, _):
        config = course.config
        known = {*gradebook.assignment_ids(), *config.assignments_in("source")}
        policy = read_policy(
            course.folder / POLICY_FILE, known | {*config.assignments_in("release")}
        )
        release_what_changed(course, gradebook)
        with open_term(course.state) as term:
            office = Office(course, gradebook, term, policy, handouts_of(course))
            is_of_format_1 = not term.gradebook_ids and (course.state / "records").exists()
            follow_the_gradebook(gradebook, term, office.people)
            collected = newly_collected(config, office.handouts, term, office.sorter)
            _receive(office, collected, config.directory.submitted_directory)
            if is_of_format_1:
                migrate(office)
            yield office


def grade_class(source: Path | None, course: Course, launcher: Launcher, options: Options) -> None:
    """Take in the work in `source`, if any, and bring the course up to date."""
    if source is None and not course.exists:
        raise InputError(f"There is no course in {course.folder}.")
    if source and source.resolve() == course.folder:
        raise InputError("The submissions and the course must be different folders.")
    files = list_files(source) if source else {}
    if source and not files:
        raise InputError(f"{source} is empty.")
    if not course.exists:
        print(f"Creating the course in {course.folder}.", flush=True)
    with opened(course) as office:
        term, config = office.term, course.config
        submitted = config.root / config.directory.submitted_directory
        is_a_download = source is not None and source.resolve() != submitted
        for sheet in options.sheets:
            learn_roster(sheet, term, office.people, office.reception)
        office.reception.attribute()
        if source and is_a_download:
            office.reception.handed_in.clear()
            _take_in(office, source, without_ignored(files, config))
        named = [
            attempt
            for attempt in term.attempts.values()
            if attempt.number in office.reception.handed_in or not is_a_download
        ]
        for attempt in named:
            attempt.cell_seconds = options.cell_seconds or attempt.cell_seconds
            if options.is_isolated is not None:
                attempt.is_isolated = options.is_isolated
            term.save(attempt)
        for sheet in options.sheets:
            stated = [lesson_named(typed, office.handouts) for typed in options.moodle_lessons]
            came_with = sorted({a.assignment for a in named if a.notebooks and is_a_download})
            digest = term.keep(sheet.content)
            term.sheets[sheet.system] = SavedSheet(sheet.name, digest, stated, came_with)
        office.match_the_policy_to_people(is_strict=True)
        pairs = {(student, a.assignment) for a in named for student in a.students}
        bring_up_to_date(office, launcher, options, pairs if is_a_download else None)


def bring_up_to_date(
    office: Office,
    launcher: Launcher,
    options: Options,
    reported: set[tuple[str, str]] | None = None,
    is_quiet: bool = False,
) -> Overview:
    """Keep what was taken in, grade what needs it, and write every output from the stored course.

    The summary on the screen is of the `reported` students and assignments, or of all.
    """
    term, gradebook, course = office.term, office.gradebook, office.course
    term.commit()
    shutil.rmtree(course.state / "records", ignore_errors=True)
    follow_the_attempts(course, gradebook, term)
    graded = Grading(office, launcher).run(options.jobs, options.progress_bar)
    term.gradebook_ids.update(gradebook.assignment_ids())
    write_students(gradebook, term)
    dates, standings = write_dates(gradebook, office.policy, term), gradebook.standings()
    write_penalties(gradebook, standings, dates, office.policy, course.config)
    overview = Overview(office, standings, dates)
    written, warnings = write_outputs(overview)
    term.commit()
    if not is_quiet:
        print_summary(overview, reported, graded, written, warnings)
    return overview


def _take_in(office: Office, source: Path, files: Files) -> None:
    name = source.resolve().name
    download = office.sorter.sort(files, name)
    if not download.hand_ins:
        raise InputError(f"{source} holds no notebook of this course.")
    office.term.ignored[name] = download.ignored[:500]
    _receive(office, download.hand_ins, name)


def _receive(office: Office, hand_ins: list[HandIn], source: str) -> None:
    excluded = set(office.course.config.directory.student_id_exclude.split(",")) - {""}
    wanted = [hand_in for hand_in in hand_ins if hand_in.identity.first_id not in excluded]
    if wanted:
        office.reception.receive(wanted, source)
        office.reception.attribute()
