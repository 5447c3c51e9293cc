"""How far a learner has got, found by checking the answers in their saved notebooks."""

import asyncio
import contextlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from dispatchlab.checking.blame import CHECKS_FOLDER
from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.lessons.assembly import Assembly
from dispatchlab.lessons.cells import digest, grade_id, role_of, source_of
from dispatchlab.lessons.folder import visible_files
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import ROOT, learner_copy, lesson_names, lesson_path, solved_copy
from dispatchlab.lessons.reading import TooLarge
from dispatchlab.lessons.repair import repair
from dispatchlab.running.conditions import Conditions, Desk
from dispatchlab.running.fingerprint import code_digest, file_digest
from dispatchlab.widgets.progress import ExerciseProgress, LessonProgress
from dispatchlab.workspace import folder as folders
from dispatchlab.workspace.left_off import linked_exercises

if sys.platform == "emscripten":
    from dispatchlab.running.tab_launcher import Launcher, default_jobs, launching
else:
    from dispatchlab.running.launcher import Launcher, default_jobs, launching


@dataclass
class _SavedLesson:
    """One lesson as the learner last saved it.

    Attributes:
        files: The learner's other files in its folder, which an answer may import or read.
        cache: The file that holds its last verdicts, under the `key` of all that they rest on.
        verdicts: Each exercise's status, or None while the notebook has yet to be run.
    """

    name: str
    assembly: Assembly
    files: dict[str, Path]
    problem: str
    cache: Path
    key: str = ""
    verdicts: dict[str, str] | None = None


def progress_in(folder: Path) -> list[LessonProgress]:
    folders.require_ours(folder)
    lessons = [_saved(folder, name) for name in lesson_names()]
    if unchecked := [lesson for lesson in lessons if lesson.verdicts is None]:
        # In a thread of its own, since the index page's kernel already runs an event loop.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, _check_all(unchecked)).result()
    return list(map(_progress, lessons))


def _saved(folder: Path, name: str) -> _SavedLesson:
    handout, problem = Handout(learner_copy(name), _tests_of(name)), ""
    try:
        notebook = folders.read(lesson_path(folder, name))
    except TooLarge as error:
        problem, notebook = str(error), handout.notebook
    except (InputError, OSError):
        problem = "This notebook is missing or damaged. `dispatchlab init` puts that right."
        notebook = handout.notebook
    files = {
        inside: path.absolute()
        for inside, path in visible_files(folder / name).items()
        if path.suffix != ".ipynb" and not inside.startswith(f"{CHECKS_FOLDER}/")
    }
    cache = folder / folders.STATE / f"{name}.json"
    lesson = _SavedLesson(name, repair(notebook, handout), files, problem, cache)
    if not any(piece.is_attempted for piece in lesson.assembly.learners_code):
        lesson.verdicts = {}
        return lesson
    sources = [piece.source for piece in lesson.assembly.pieces if piece.runs]
    hashes = [code_digest(handout.exercise_ids), *files, *map(file_digest, files.values())]
    lesson.key = digest("\0".join([*hashes, *sources]))
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        lesson.verdicts = dict(json.loads(cache.read_bytes())[lesson.key])
    return lesson


def _tests_of(name: str) -> dict[str, str]:
    """Give a lesson's tests with their hidden parts, which an instructor's site does not hold."""
    is_here = lesson_path(ROOT / "solutions", name).is_file()
    cells = solved_copy(name)["cells"] if is_here else []
    return {grade_id(cell): source_of(cell) for cell in cells if role_of(cell) == "test"}


async def _check_all(lessons: list[_SavedLesson]) -> None:
    waiting = iter(lessons)

    async def work() -> None:
        for lesson in waiting:
            await _check(lesson, launcher)

    with launching() as launcher:
        launcher.warm_up([lesson.assembly.handout for lesson in lessons])
        await asyncio.gather(*(work() for _ in range(default_jobs())))


async def _check(lesson: _SavedLesson, launcher: Launcher) -> None:
    from dispatchlab.running.execution import execute
    from dispatchlab.running.runner import Runner

    exercises = lesson.assembly.handout.exercise_ids
    conditions = Conditions(Desk(lesson.name, lesson.files), exercises)
    execution = await execute(lesson.assembly, Runner(launcher, conditions))
    lesson.verdicts = {exercise: execution.status_of(exercise) for exercise in exercises}
    with contextlib.suppress(OSError):
        write_atomically(lesson.cache, json.dumps({lesson.key: lesson.verdicts}))


def _progress(lesson: _SavedLesson) -> LessonProgress:
    exercises = []
    for piece, link in linked_exercises(lesson.name, lesson.assembly):
        if not piece.is_attempted or not piece.source.strip():
            status = "not attempted"
        elif piece.grade_id not in lesson.assembly.handout.exercise_ids:
            status = "written"
        else:
            status = (lesson.verdicts or {}).get(piece.grade_id, "wrong")
        exercises.append(ExerciseProgress(piece.grade_id, status, link))
    return LessonProgress(lesson.name, exercises, lesson.problem)
