"""An assignment as it is graded: its notebooks, its files and the settings that bear on marks."""

import hashlib
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from dispatchlab.errors import InputError
from dispatchlab.lessons.cells import grade_id, metadata_of, role_of, source_of
from dispatchlab.lessons.handout import Handout
from dispatchlab.lessons.reading import read_notebook
from dispatchlab.running import limits
from dispatchlab.running.fingerprint import code_digest, file_digest, folder_digest
from dispatchlab.running.launcher import other_kernel_for
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.course.releasing import record_assignment, release_assignment, students_copy
from dispatchlab_grader.gradebook.database import Gradebook, Master
from dispatchlab_grader.likeness import Line, given_lines


@dataclass
class Notebook:
    """One of an assignment's notebooks.

    Attributes:
        released: The notebook as students got it.
        masters: Its nbgrader cells as the gradebook has them, by id, which is what counts.
        solutions: The instructor's own answers, by id.
        cell_seconds: The time for each cell that is not a check.
        other_kernel: The kernel that it runs in, unless that is the grader's own Python.
    """

    released: JsonObject
    masters: dict[str, Master]
    solutions: dict[str, str]
    cell_seconds: float = limits.CELL_SECONDS
    other_kernel: str = ""

    @cached_property
    def handout(self) -> Handout:
        locked = {name: master.source for name, master in self.masters.items() if master.locked}
        return Handout(self.released, locked)

    @cached_property
    def given_lines(self) -> frozenset[Line]:
        return given_lines(self.released["cells"])


@dataclass
class Assignment:
    """All that is needed to grade one assignment.

    Attributes:
        files: The instructor's files beside the notebooks, which replace a student's copies.
        editable_files: Those for which the student's copy counts instead.
        variables: The environment variables of its kernels, with the seed.
        ignored_stderr: A pattern for the text on stderr that costs no mark.
        most_lines: How many lines of a cell's output are kept and looked at.
        is_isolated: Whether its kernels are confined, where they can be.
    """

    name: str
    notebooks: dict[str, Notebook]
    files: dict[str, Path]
    editable_files: dict[str, Path]
    variables: dict[str, str]
    ignored_stderr: str
    most_lines: int
    is_isolated: bool = True

    @property
    def has_checks(self) -> bool:
        return any(notebook.handout.checks for notebook in self.notebooks.values())

    @cached_property
    def digest(self) -> str:
        """A hash of everything but the submission that could change a mark."""
        exercises = (e for each in self.notebooks.values() for e in each.handout.exercise_ids)
        described = ASSIGNMENT.dump_json(self, exclude={"files", "editable_files"})
        parts = [code_digest(exercises), folder_digest(Path(__file__).parents[1])]
        parts += [f"{name} {file_digest(path)}" for name, path in self.files.items()]
        return hashlib.sha256(
            described + repr([parts, list(self.editable_files)]).encode()
        ).hexdigest()


ASSIGNMENT = TypeAdapter(Assignment)


def handouts_of(course: Course) -> dict[str, dict[str, Handout]]:
    """Give each assignment's notebooks, from `release` or else from `source`, to know them by."""
    config, found = course.config, {}
    for step in ("source", "release"):
        for name in config.assignments_in(step):
            if step == "source" or name in found or course.settings.adopted:
                found[name] = config.notebooks_in(config.folder_of(step, name))
    return {
        name: {stem: Handout(read_notebook(path)) for stem, path in paths.items()}
        for name, paths in found.items()
    }


def load_assignment(
    course: Course,
    gradebook: Gradebook,
    name: str,
    cell_seconds: float | None = None,
    is_isolated: bool = True,
) -> Assignment:
    """Read an assignment, and first record it in the gradebook if nobody has."""
    config = course.config
    sources = config.notebooks_in(config.folder_of("source", name))
    is_released = bool(config.notebooks_in(config.folder_of("release", name)))
    if name not in gradebook.assignments() and is_released:
        try:
            record_assignment(course, gradebook, name)
        except BaseException:
            gradebook.remove_assignment(name)
            raise
    elif name not in gradebook.assignments():
        release_assignment(course, gradebook, name)
    notebooks = {
        stem: _notebook(course, name, stem, masters, kernel, sources.get(stem), cell_seconds)
        for stem, (masters, kernel) in gradebook.notebooks_of(name).items()
    }
    if not notebooks:
        raise InputError(f"{name} has no notebook in the gradebook or in source/.")
    files = config.files_in(config.folder_of("source", name))
    editable = {Path(n).as_posix() for n in config.autograde.exclude_overwriting.get(name, ())}
    ignoring = config.preprocessor("IgnorePattern")
    limiting = config.preprocessor("LimitOutput")
    return Assignment(
        name,
        notebooks,
        files={inside: path for inside, path in files.items() if inside not in editable},
        editable_files={inside: path for inside, path in files.items() if inside in editable},
        variables=config.variables | ({"DISPATCHLAB_SEED": course.seed} if course.seed else {}),
        ignored_stderr=ignoring.pattern if ignoring.enabled else "",
        most_lines=limiting.max_lines if limiting.enabled else -1,
        is_isolated=is_isolated,
    )


def _notebook(
    course: Course,
    assignment: str,
    stem: str,
    masters: dict[str, Master],
    kernel: JsonObject,
    source: Path | None,
    cell_seconds: float | None,
) -> Notebook:
    regenerate = f"Run `nbgrader generate_assignment {assignment} --force` in the course's folder."
    path = course.config.folder_of("release", assignment) / f"{stem}.ipynb"
    if not path.exists() and source is None:
        raise InputError(
            f"The gradebook has the notebook {stem}, but there is no {path}. {regenerate}"
        )
    released = (
        read_notebook(path)
        if path.exists() or source is None
        else students_copy(course, assignment, source)
    )
    cells = {grade_id(cell) for cell in released["cells"] if role_of(cell) != "other"}
    if differing := cells ^ masters.keys():
        listed = ", ".join(sorted(differing))
        raise InputError(f"{path} and the gradebook differ in the cells {listed}. {regenerate}")
    source_cells = read_notebook(source)["cells"] if source else []
    if any(_differs(cell, masters.get(grade_id(cell))) for cell in source_cells):
        stale = f"{source} has changed since it was released. The released tests count."
        print(f"Warning: {stale} {regenerate}", file=sys.stderr)
    editable = (cell for cell in source_cells if role_of(cell) in ("answer", "written"))
    notebook = Notebook(released, masters, {grade_id(cell): source_of(cell) for cell in editable})
    execute = course.config.preprocessor("Execute")
    if notebook.handout.is_plain:
        has_a_limit = execute.timeout is not None and execute.timeout > 0
        notebook.cell_seconds = execute.timeout if has_a_limit else limits.NOTEBOOK_SECONDS
    notebook.cell_seconds = float(cell_seconds or notebook.cell_seconds)
    if not notebook.handout.checks:
        kernel = kernel or metadata_of(released, "kernelspec")
        name = execute.kernel_name or kernel.get("name", "")
        notebook.other_kernel = other_kernel_for(name, kernel.get("language", ""))
    return notebook


def _differs(cell: JsonObject, master: Master | None) -> bool:
    """Say whether a test in `source` is other than the one in the gradebook."""
    if role_of(cell) != "test" or "AUTOTEST" in source_of(cell):
        return False
    points = float(metadata_of(cell, "nbgrader").get("points", 0))
    return master is None or (master.source, master.points) != (source_of(cell), points)
