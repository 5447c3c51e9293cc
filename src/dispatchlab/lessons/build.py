"""Builds `solutions/*.ipynb` from MyST, and `notebooks/` from those."""

import copy
import os
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import nbformat

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.lessons.cells import COURSE_ID_PREFIX, checked_by, digest, role_of
from dispatchlab.lessons.material import INDEX, ROOT, lesson_path

KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
INDEX_SOURCE = ROOT / "solutions" / "index.md"


def sources() -> dict[str, Path]:
    return {path.stem: path for path in sorted((ROOT / "solutions").glob("[0-9]*/*.md"))}


def build(lesson: str) -> None:
    if lesson not in sources():
        raise InputError(f"There is no solutions/{lesson}/{lesson}.md.")
    solved = read_source(sources()[lesson])
    released = release(solved)
    _execute(solved)
    write_atomically(lesson_path(ROOT / "solutions", lesson), nbformat.writes(solved) + "\n")
    write_atomically(lesson_path(ROOT / "notebooks", lesson), nbformat.writes(released) + "\n")


def build_index() -> None:
    write_atomically(ROOT / "notebooks" / INDEX, nbformat.writes(read_source(INDEX_SOURCE)) + "\n")


def read_source(path: Path) -> Any:
    """A MyST lesson as an nbgrader source notebook, with stable cell ids and no outputs."""
    import jupytext

    notebook = jupytext.read(path, fmt="md:myst")
    notebook.nbformat_minor = 5
    notebook.metadata = nbformat.from_dict(
        {
            "kernelspec": KERNEL,
            "language_info": {"name": "python"},
            "dispatchlab": {"lesson": path.stem},
        }
    )
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        name = _expand_shorthand(cell) or COURSE_ID_PREFIX + digest(cell.source)
        seen[name] += 1
        cell.id = name if seen[name] == 1 else f"{name}-{seen[name]}"
    return notebook


def release(solved: Any) -> Any:
    """The learner's copy, made by the preprocessors of `nbgrader generate_assignment`."""
    from nbgrader.converters import GenerateAssignment
    from nbgrader.preprocessors import IncludeHeaderFooter, InstantiateTests, SaveCells

    notebook = copy.deepcopy(solved)
    needs_a_course = (IncludeHeaderFooter, InstantiateTests, SaveCells)
    for preprocessor in GenerateAssignment.preprocessors.default():
        if preprocessor not in needs_a_course:
            notebook, _ = preprocessor().preprocess(notebook, {})
    for cell in notebook.cells:
        # Lets an update tell the course's text from a learner's, whatever version it came from.
        if role_of(cell) != "other":
            cell.metadata.dispatchlab = {"original": digest(cell.source)}
    return notebook


def _expand_shorthand(cell: Any) -> str | None:
    """Turn `answer`, `written`, `given` and `points` into nbgrader's metadata. Returns the id."""
    options = cell.metadata
    flags: dict[str, Any] = {"grade": False, "solution": False, "locked": False, "task": False}
    if "points" in options:
        flags |= {"grade": True, "points": options.pop("points")}
    if name := options.pop("answer", None) or options.pop("written", None):
        flags["solution"] = True
    elif name := options.pop("given", None):
        name, flags["locked"] = f"given-{name}", True
    elif flags["grade"]:
        if (checked := checked_by(cell)) is None:
            raise InputError(f'A cell with points must call check("ID", NAME): {cell.source!r}')
        part = re.search(r'part="(\w+)"', cell.source)
        name, flags["locked"] = f"{checked[0]}-{part[1] if part else 'check'}", True
        hidden = cell.source.strip().removesuffix(")") + ", hidden=True)"
        cell.source += f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    else:
        return None
    options.nbgrader = nbformat.from_dict({**flags, "grade_id": name, "schema_version": 3})
    return str(name)


def _execute(notebook: Any) -> None:
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError

    metadata = copy.deepcopy(notebook.metadata)
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(
            notebook, timeout=120, record_timing=False, store_widget_state=False,
            coalesce_streams=True, extra_arguments=["--log-level=ERROR"],
        )  # fmt: skip
        try:
            client.execute(cwd=folder, env={**os.environ, "DISPATCHLAB_STATIC": "1"})
        except CellExecutionError as error:
            raise InputError(re.sub(r"\x1b\[[\d;]*m", "", str(error))) from None
    notebook.metadata = metadata
