"""Reads a lesson's MyST text as an nbgrader source notebook."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from dispatchlab.authoring.signatures import with_signatures
from dispatchlab.errors import LessonError, suggestion
from dispatchlab.lessons.cells import COURSE_ID_PREFIX, digest, has_solution, is_code, role_of
from dispatchlab.lessons.check_calls import check_calls

_KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
_LIKE_A_MARKER = re.compile(r"\s*#+\s*(BEGIN|START|END)[\s_-]*HID", re.IGNORECASE)
# Each option that names a cell, and the nbgrader flags that it stands for.
_KINDS = {
    "answer": {"solution": True},
    "written": {"solution": True, "grade": True},
    "test": {"grade": True, "locked": True},
    "task": {"task": True, "locked": True},
    "given": {"locked": True},
}
_JUPYTERS_OPTIONS = (
    "collapsed", "deletable", "editable", "jupyter", "name", "nbgrader", "scrolled", "slideshow",
    "tags",
)  # fmt: skip


@dataclass
class LessonText:
    """A lesson's text, read as a notebook with stable cell ids and no outputs.

    Attributes:
        first_lines: By its id, the line of the file on which each cell's own text starts.
    """

    path: Path
    notebook: Any
    first_lines: dict[str, int]

    def mistake(self, cell_id: str, problem: str, line_in_cell: int = 1) -> LessonError:
        return LessonError(self.path, self.first_lines[cell_id] + line_in_cell - 1, problem)


def read_text(path: Path) -> LessonText:
    text = read_authors_file(path)
    notebook = _parsed(path, text)
    starts = notebook.metadata.source_map
    notebook.nbformat_minor = 5
    notebook.metadata = nbformat.from_dict(
        {
            "kernelspec": _KERNEL,
            "language_info": {"name": "python"},
            "dispatchlab": {"lesson": path.stem},
        }
    )
    lesson, lines = LessonText(path, notebook, {}), text.split("\n")
    seen: Counter[str] = Counter()
    for cell, start in zip(notebook.cells, starts, strict=True):
        first_line = _first_line(cell.source, lines, start)
        if not is_code(cell):
            cell.source = with_signatures(cell.source, path, first_line)
        try:
            name = _expand_options(cell)
            if name and seen[name]:
                raise ValueError(f"Another cell has the id {name!r} already.")
        except ValueError as error:
            opening = start if is_code(cell) else max(1, start - 1)
            raise LessonError(path, min(opening, first_line), str(error)) from None
        name = name or COURSE_ID_PREFIX + digest(cell.source)
        seen[name] += 1
        cell.id = name if seen[name] == 1 else f"{name}-{seen[name]}"
        lesson.first_lines[cell.id] = first_line
        _refuse_stray_solution(lesson, cell)
        _refuse_stray_hidden_test(lesson, cell)
    return lesson


def read_authors_file(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise LessonError(path, line, "This is not UTF-8 text. Save the file as UTF-8.") from None


def _parsed(path: Path, text: str) -> Any:
    from jupytext.myst import MystMetadataParsingError, myst_to_notebook

    try:
        return myst_to_notebook(text, add_source_map=True)
    except MystMetadataParsingError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise LessonError(path, int(line[1]) if line else 1, str(error)) from None


def _first_line(source: str, lines: list[str], start: int) -> int:
    """Find where a cell's text starts, below its fence and its options."""
    opening = source.split("\n")[0].strip()
    below = range(max(start - 1, 0), len(lines))
    return next((index + 1 for index in below if lines[index].strip() == opening), start)


def _expand_options(cell: Any) -> str | None:
    """Turn a cell's options into nbgrader's metadata, and give its id if it has one."""
    options, known = cell.metadata, (*_KINDS, "points", *_JUPYTERS_OPTIONS)
    for option in options:
        if option not in known:
            raise ValueError(f"There is no option {option!r}.{suggestion(str(option), known)}")
    kinds = [kind for kind in _KINDS if kind in options]
    if len(kinds) > 1:
        raise ValueError(f"A cell cannot be both `{kinds[0]}` and `{kinds[1]}`.")
    if kinds:
        kind, name = kinds[0], str(options.pop(kinds[0]) or "")
    elif "points" in options:
        kind, name = "test", _add_hidden_test(cell)
    else:
        return options.get("nbgrader", {}).get("grade_id") or None
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,58}", name):
        raise ValueError("An id is made of up to 58 letters, digits, `_` and `-`.")
    name = f"given-{name}" if kind == "given" else name
    flags: dict[str, Any] = dict.fromkeys(("grade", "solution", "locked", "task"), False)
    flags |= _KINDS[kind] | {"grade_id": name, "schema_version": 3}
    if flags["grade"] or flags["task"]:
        flags["points"] = options.pop("points", None)
        if type(flags["points"]) not in (int, float) or not 0 <= flags["points"] < float("inf"):
            raise ValueError("This cell needs `points`, as a number that is not negative.")
    elif "points" in options:
        raise ValueError("The points go on the cell that checks an answer, and not on this one.")
    options.nbgrader = nbformat.from_dict(flags)
    return name


def _add_hidden_test(cell: Any) -> str:
    """Repeat a cell's checks on hidden inputs, and give the id that the first one implies."""
    calls = check_calls(cell.source) if is_code(cell) else []
    if not calls:
        raise ValueError(
            'A cell with points must call check("ID", NAME). For plain nbgrader tests, add the '
            "option `:test: ID`."
        )
    if not any(call.is_hidden for call in calls):
        hidden = "\n".join(call.on_hidden_inputs() for call in calls)
        cell.source += f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return f"{calls[0].exercise}-{calls[0].part or 'check'}"


def _refuse_stray_hidden_test(lesson: LessonText, cell: Any) -> None:
    for number, line in enumerate(cell.source.split("\n"), start=1):
        if not _LIKE_A_MARKER.match(line):
            continue
        if role_of(cell) != "test":
            problem = "Hidden tests belong in a cell with `:points:`. Is its first line mistyped?"
            raise lesson.mistake(cell.id, problem, number)
        if "BEGIN HIDDEN TESTS" not in line and "END HIDDEN TESTS" not in line:
            problem = (
                "Write `### BEGIN HIDDEN TESTS` and `### END HIDDEN TESTS`, or students see it."
            )
            raise lesson.mistake(cell.id, problem, number)


def _refuse_stray_solution(lesson: LessonText, cell: Any) -> None:
    if role_of(cell) in ("answer", "written"):
        return
    for number, line in enumerate(cell.source.split("\n"), start=1):
        if has_solution(line):
            problem = (
                "This solution would be handed out, since it is not in an `answer` or `written` "
                "cell. Is the cell's first line or an option mistyped?"
            )
            raise lesson.mistake(cell.id, problem, number)
