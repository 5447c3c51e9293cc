"""Commands for those who write lessons."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dispatchlab.errors import InputError

if TYPE_CHECKING:
    from dispatchlab.authoring.build import Built
    from dispatchlab.lessons.folder import Lesson

app = typer.Typer()

PANEL = "Authors"


@app.command(rich_help_panel=PANEL)
def new(
    name: Annotated[str, typer.Argument(help="The new lesson's name, or one of ours to copy.")],
    folder: Annotated[Path, typer.Option("--course", help="The course's folder.")],
) -> None:
    """Start a lesson of your own, in the course's lessons/, from a small one that works."""
    from dispatchlab.authoring.new_lesson import require_a_usable_name, write_new_lesson
    from dispatchlab_grader.course.folder import Course
    from dispatchlab_grader.course.making import working_on

    require_a_usable_name(name)
    course = Course(folder)
    with working_on(course, lessons_if_new=[]) as (_, lessons):
        lessons.require_free(name)
        write_new_lesson(course.own_lessons / name)
    print(
        f"Wrote {folder / 'lessons' / name}. Edit it, then run `dispatchlab build` on the course."
    )


@app.command(rich_help_panel=PANEL)
def build(
    lessons: Annotated[list[str] | None, typer.Argument(help="The default is all.")] = None,
    folder: Annotated[
        Path | None, typer.Option("--course", help="A course whose own lessons to build.")
    ] = None,
) -> None:
    """Build lessons from their text, prove their checks, and release them."""
    # Python tells a stale bytecode file by its second, and an author's edit may take less.
    sys.dont_write_bytecode = True
    if folder:
        _build_a_courses(folder, lessons or [])
    else:
        _build_ours(lessons or [])


def _build_a_courses(folder: Path, names: Sequence[str]) -> None:
    from dispatchlab.lessons.folder import lessons_in
    from dispatchlab_grader.course.folder import Course
    from dispatchlab_grader.course.making import working_on
    from dispatchlab_grader.course.releasing import release_what_changed

    course = Course(folder)
    for path in course.own_lessons.glob("[!._]*/"):
        if path.name not in lessons_in(course.own_lessons) and (not names or path.name in names):
            raise InputError(
                f"{path} has no {path.name}.md. A lesson's text has its folder's name."
            )
    if not (own := lessons_in(course.own_lessons)):
        raise InputError(f"{folder} has no lesson of its own. Start one with `dispatchlab new`.")
    with working_on(course, lessons_if_new=[]) as (gradebook, in_source):
        course.set_seed(None)

        def put_in_the_course(lesson: "Lesson", built: "Built") -> None:
            for note in in_source.take_in(lesson):
                print(note)
            course.settings.released.setdefault(lesson.name, "")
            release_what_changed(course, gradebook)

        _build_each(own, names, course.seed, put_in_the_course)


def _build_ours(names: Sequence[str]) -> None:
    from dispatchlab.authoring.build import build_index, save_learners_copy
    from dispatchlab.lessons.catalogue import installed_lessons
    from dispatchlab.lessons.material import IS_A_CHECKOUT

    if not IS_A_CHECKOUT:
        raise InputError("Name the course whose lessons to build, with --course.")
    _build_each(installed_lessons(), names, "build", save_learners_copy)
    build_index()


def _build_each(
    lessons: dict[str, "Lesson"],
    names: Sequence[str],
    seed: str,
    save: Callable[["Lesson", "Built"], None],
) -> None:
    """Build the named lessons, or all. A mistake in one does not hold up the others."""
    from dispatchlab.authoring.build import build as build_lesson
    from dispatchlab.lessons.catalogue import lesson_named
    from dispatchlab.running.launcher import launching

    mistakes = []
    for name in [lesson_named(typed, lessons) for typed in names] or lessons:
        try:
            with launching() as launcher:
                built = asyncio.run(build_lesson(lessons[name], launcher, seed))
            save(lessons[name], built)
        except InputError as error:
            mistakes.append(str(error))
            continue
        for warning in built.warnings:
            print(f"Warning: {warning}")
        print(f"Built {name}, and proved {built.summary}.", flush=True)
    if mistakes:
        raise InputError("\n".join(mistakes))
