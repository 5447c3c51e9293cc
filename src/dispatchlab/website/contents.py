"""What a site holds: all of our lessons, or what one course has released and nothing else."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from dispatchlab.errors import InputError
from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.lessons.cells import COURSE_ID_PREFIX, digest, is_code, source_of
from dispatchlab.lessons.folder import Lesson, is_hidden
from dispatchlab.lessons.material import INDEX, PAGES, ROOT, built_page, handed_out
from dispatchlab.lessons.reading import parse_notebook, read_notebook
from dispatchlab.transcript import JsonObject
from dispatchlab.website import demonstrations, index_page
from dispatchlab.website.demonstrations import Outputs
from dispatchlab_grader.course.folder import Course

_FOR_LEARNERS = (
    "browser", "learners", "live-model", "recordings", "own-agent", "simulator", "fixtures",
    "rules", "evals", "logs", "agent", "reference",
)  # fmt: skip
# Some of these show the solutions of the lesson that `dispatchlab new` starts an author with.
_FOR_TEACHERS = (
    "instructors", "publishing", "term", "grading", "authors", "lessons", "architecture",
    "development", "benchmarks",
)  # fmt: skip


@dataclass
class Contents:
    """Everything of the course that goes into one site. Nothing else of it is read later.

    Attributes:
        files: What a learner's folder starts with, by its path there.
        installed: What only the kernel needs, such as checks, by its path in `solutions/`.
        outputs: By a notebook's path, what its reading page shows below its cells.
    """

    files: dict[str, bytes] = field(default_factory=dict)
    installed: dict[str, bytes] = field(default_factory=dict)
    outputs: dict[str, Outputs] = field(default_factory=dict)
    is_a_course: bool = False

    @property
    def guides(self) -> list[Path]:
        """The pages of the documentation that the site holds, in the order of its menu."""
        names = _FOR_LEARNERS if self.is_a_course else (*_FOR_LEARNERS, *_FOR_TEACHERS)
        return [ROOT / "docs" / f"{name}.md" for name in names]

    def notebook(self, path: str) -> JsonObject:
        return parse_notebook(self.files[path])

    def lessons(self) -> dict[str, str]:
        """Give the title of each lesson's notebook, by its path."""
        paths = (path for path in self.files if path.endswith(".ipynb") and path not in PAGES)
        return {path: title_of(self.notebook(path), path) for path in paths}


def title_of(notebook: JsonObject, path: str) -> str:
    """Give the heading with which a notebook starts, or else its file's name."""
    first = notebook["cells"][0] if notebook["cells"] else {}
    line = source_of(first).lstrip().partition("\n")[0]
    is_a_title = first.get("cell_type") == "markdown" and line.startswith("# ")
    return line[2:].strip() if is_a_title else PurePosixPath(path).stem


def of_our_lessons() -> Contents:
    """Gather all of our lessons, with the solutions that `solution()` prints."""
    contents = Contents()
    contents.files = {path: (ROOT / "notebooks" / path).read_bytes() for path in handed_out()}
    for name, lesson in installed_lessons().items():
        path, solved = f"{name}/{name}.ipynb", read_notebook(lesson.notebook_file)
        _install(contents, name, lesson.checks_files() | lesson.data_files())
        contents.outputs[path] = demonstrations.as_saved(solved)
        contents.installed[path] = _encoded(_without_outputs(solved))
    return contents


def of_a_course(folder: Path, site: Path) -> Contents:
    """Gather what is in a course's `release/`. None of its other folders is read."""
    course = Course(folder)
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    if not (released := course.config.assignments_in("release")):
        raise InputError(
            f"{folder} has no released lesson. Name a folder that `dispatchlab course` made, or an "
            "nbgrader course with assignments in release/."
        )
    for step in ("source", "release"):
        if site.resolve().is_relative_to(inside := course.config.folder_of(step, "*").parent):
            raise InputError(f"A site in {inside} would count as an assignment. Put it elsewhere.")
    contents = Contents(is_a_course=True)
    for name in released:
        _add_release(contents, course, name)
    lessons = contents.lessons()
    contents.files[INDEX] = _encoded(index_page.listing(built_page(INDEX), lessons))
    for page in set(PAGES) - {INDEX}:
        contents.files[page] = _encoded(index_page.linking_only_to(built_page(page), lessons))
    return contents


def _add_release(contents: Contents, course: Course, name: str) -> None:
    folder = course.config.folder_of("release", name)
    files = {
        inside: path
        for inside, path in course.config.files_in(folder).items()
        if not is_hidden(PurePosixPath(inside).parts)
    }
    notebooks = course.config.notebooks_in(folder).values()
    for path in (*notebooks, *files.values()):
        _require_fit_to_publish(path, f"{name}/{path.relative_to(folder).as_posix()}")
    # A course releases none of our checks, which come with the package.
    release = Lesson(folder)
    ours = None if release.exercise_ids else installed_lessons().get(name)
    checks = (ours or release).checks_files()
    # The checks stay out of the learner's folder, where a bundle could bring back older ones.
    data = {inside: path for inside, path in files.items() if inside not in checks}
    _install(contents, name, checks | data if checks else {})
    contents.files |= {f"{name}/{inside}": path.read_bytes() for inside, path in data.items()}
    for path in notebooks:
        notebook, place = _as_released(path), f"{name}/{path.name}"
        contents.files[place] = _encoded(notebook)
        if ours:
            contents.outputs[place] = demonstrations.as_saved(read_notebook(ours.notebook_file))
        elif checks:
            contents.outputs[place] = demonstrations.by_running(notebook, name, checks | data)


def _require_fit_to_publish(path: Path, place: str) -> None:
    # Without its zero bytes, a marker reads the same in UTF-16.
    content = path.read_bytes().replace(b"\0", b"")
    if re.search(rb"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)", content):
        raise InputError(
            f"{path} still holds a solution or a hidden test, which a site would show to everyone. "
            "Remove that file, or release the assignment again."
        )
    if odd := re.search(r"[#%?:\\]", place):
        raise InputError(f"JupyterLite cannot open {path}, whose name holds {odd[0]}. Rename it.")


def _as_released(path: Path) -> JsonObject:
    """Read a released notebook, and give each cell an id that is the same at every build."""
    notebook = read_notebook(path)
    taken: set[str] = set()
    for cell in notebook["cells"]:
        source = source_of(cell)
        cell_id = str(cell.get("id") or COURSE_ID_PREFIX + digest(source))
        while cell_id in taken:
            cell_id = f"{COURSE_ID_PREFIX}{digest(source)}-{len(taken)}"
        cell["id"] = cell_id
        taken.add(cell_id)
    return notebook | {"nbformat_minor": 5}


def _install(contents: Contents, lesson: str, files: dict[str, Path]) -> None:
    contents.installed |= {f"{lesson}/{name}": path.read_bytes() for name, path in files.items()}


def _without_outputs(notebook: JsonObject) -> JsonObject:
    cells = [cell | {"outputs": []} if is_code(cell) else cell for cell in notebook["cells"]]
    return notebook | {"cells": cells}


def _encoded(notebook: JsonObject) -> bytes:
    return json.dumps(notebook, indent=1).encode()
