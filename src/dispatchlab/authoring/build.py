"""`dispatchlab build` for one lesson: read it, review it, run it, prove it and save it."""

import contextlib
import copy
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import nbformat

from dispatchlab.authoring.mutation_proof import MutationProof, Score, Selection
from dispatchlab.authoring.proof import Proof, why_not
from dispatchlab.authoring.releasing import release
from dispatchlab.authoring.review import leaks_in, mistakes_in
from dispatchlab.authoring.text import LessonText, read_text
from dispatchlab.checking.report import REPLAY_VARIABLE
from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError, LessonError
from dispatchlab.lessons.cells import is_code, is_tagged_to_skip, role_of
from dispatchlab.lessons.check_calls import check_calls
from dispatchlab.lessons.folder import Lesson
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.material import PAGES, ROOT, lesson_path, page_text_file
from dispatchlab.running.conditions import Conditions, Desk
from dispatchlab.running.jobs import Job
from dispatchlab.running.launcher import Launcher
from dispatchlab.running.receipts import is_for_the_runner
from dispatchlab.running.runner import Runner
from dispatchlab.wording import counted

_DEMONSTRATION_SECONDS = 120


@dataclass
class Built:
    """A lesson that has been built and proved.

    Attributes:
        released: The students' copy of its notebook.
        summary: What was proved, in a sentence.
        warnings: What its author should look at, though it is no mistake.
    """

    released: Any
    summary: str
    warnings: Sequence[LessonError]


async def build(lesson: Lesson, launcher: Launcher, seed: str) -> Built:
    """Prove a lesson and save its solved notebook. With any mistake, nothing is written."""
    text, released, as_graded = _reviewed(lesson, launcher, seed)
    variables = {**as_graded.variables, REPLAY_VARIABLE: "1"}
    trusted = replace(
        as_graded, cell_seconds=_DEMONSTRATION_SECONDS, is_isolated=False, variables=variables
    )
    solved = await _with_outputs(lesson, text, Runner(launcher, trusted))
    proof = Proof(lesson, text, released, lambda: Runner(launcher, as_graded))
    _refuse(lesson, await proof.mistakes())

    write_atomically(lesson.notebook_file, nbformat.writes(solved) + "\n")
    exercises, answers = len(proof.exercise_ids), len(proof.known_answers)
    summary = f"{counted(exercises, 'exercise')} and {counted(answers, 'known answer')}"
    return Built(released, summary, list(leaks_in(lesson, text)))


async def mutate(
    lesson: Lesson, launcher: Launcher, seed: str, selection: Selection
) -> list[Score]:
    """Try a lesson's checks on mutants of its right answers. Nothing is written."""
    text, released, as_graded = _reviewed(lesson, launcher, seed)
    proof = Proof(lesson, text, released, lambda: Runner(launcher, as_graded))
    with _as_in_its_kernel(lesson):
        exercises = [lesson.exercise(exercise_id) for exercise_id in proof.exercise_ids]
    return await MutationProof(lesson, proof, selection).scores(exercises)


def _reviewed(lesson: Lesson, launcher: Launcher, seed: str) -> tuple[LessonText, Any, Conditions]:
    """Give a sound lesson's text, its students' copy, and the conditions in which it is graded."""
    text = read_text(lesson.text_file)
    with _as_in_its_kernel(lesson):
        mistakes = list(mistakes_in(lesson, text))
    _refuse(lesson, mistakes)
    released = release(text.notebook)
    handout = Handout(released)
    launcher.warm_up([handout])
    desk = Desk(lesson.name, lesson.data_files() | lesson.checks_files())
    return text, released, Conditions(desk, handout.exercise_ids, {"DISPATCHLAB_SEED": seed})


def save_learners_copy(lesson: Lesson, built: Built) -> None:
    """Put one of our own lessons in `notebooks/`, from which learners' folders are made."""
    path = lesson_path(ROOT / "notebooks", lesson.name)
    write_atomically(path, nbformat.writes(built.released) + "\n")
    for name, data in lesson.data_files().items():
        write_atomically(path.parent / name, data.read_bytes())


def build_pages() -> None:
    for page in PAGES:
        notebook = read_text(page_text_file(page)).notebook
        write_atomically(ROOT / "notebooks" / page, nbformat.writes(notebook) + "\n")


@contextlib.contextmanager
def _as_in_its_kernel(lesson: Lesson) -> Iterator[None]:
    """Let the checks find the lesson's own files and modules, which no other lesson may get."""
    sys.path.append(str(lesson.folder))
    try:
        with contextlib.chdir(lesson.folder):
            yield
    finally:
        sys.path.remove(str(lesson.folder))
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(
                f"{lesson.folder}{os.sep}"
            ):
                del sys.modules[name]


def _is_a_check(cell: Any) -> bool:
    return role_of(cell) == "test" and bool(check_calls(cell.source))


async def _with_outputs(lesson: Lesson, text: LessonText, runner: Runner) -> Any:
    """Run every cell of the solved lesson, and give the notebook with what they showed."""
    solved = copy.deepcopy(text.notebook)
    cells = [cell for cell in solved.cells if is_code(cell) and not is_tagged_to_skip(cell)]
    jobs = [Job(cell.source, is_check=_is_a_check(cell)) for cell in cells]
    # A grader's kernel leaves line numbers out of its tracebacks.
    await runner.run([Job("%xmode Plain"), *jobs])
    for count, (cell, job) in enumerate(zip(cells, jobs, strict=True), start=1):
        if job.error and "raises-exception" not in cell.metadata.get("tags", ()):
            line = re.search(r"In ?\[\d+\](?:, line |:)(\d+)", "\n".join(job.error.traceback))
            problem = f"This cell fails with the solutions in place. {why_not(lesson, job)}"
            # The runner puts a line of its own in front of a check.
            number = int(line[1]) - job.is_check if line else 1
            _refuse(lesson, [text.mistake(cell.id, problem, number)])
        cell.execution_count = count
        cell.outputs = _tidied(job.outputs, count)
    return solved


def _tidied(outputs: list[Any], execution_count: int) -> list[Any]:
    """Join each stream's pieces, so that the saved outputs are the same at every build."""
    kept: list[Any] = []
    for output in outputs:
        if is_for_the_runner(output):
            continue
        if "execution_count" in output:
            output.execution_count = execution_count
        if output.output_type == "stream" and kept and kept[-1].get("name") == output.name:
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept


def _refuse(lesson: Lesson, mistakes: Iterable[LessonError]) -> None:
    if said := list(dict.fromkeys(map(str, mistakes))):
        listed = (textwrap.indent(mistake, "    ").lstrip() for mistake in said)
        raise InputError("\n".join([f"{lesson.name} was not built.", *listed]))
