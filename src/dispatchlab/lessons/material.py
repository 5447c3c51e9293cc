"""Finds the course's own notebooks, in a checkout or inside an installed wheel."""

import json
from pathlib import Path

from dispatchlab.lessons.cells import grade_id, source_of, without_markers
from dispatchlab.transcript import JsonObject

_PACKAGED = Path(__file__).parents[1] / "_course"
ROOT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3]
INDEX = "index.ipynb"


def lesson_names() -> list[str]:
    return sorted(path.stem for path in (ROOT / "notebooks").glob("[0-9]*/*.ipynb"))


def lesson_path(folder: Path, lesson: str) -> Path:
    return folder / lesson / f"{lesson}.ipynb"


def learner_copy(lesson: str) -> JsonObject:
    return _read(lesson_path(ROOT / "notebooks", lesson))


def index_page() -> JsonObject:
    return _read(ROOT / "notebooks" / INDEX)


def solved_copy(lesson: str) -> JsonObject:
    return _read(lesson_path(ROOT / "solutions", lesson))


def solution_source(exercise_id: str) -> str:
    cells = (cell for lesson in lesson_names() for cell in solved_copy(lesson)["cells"])
    return without_markers(next(source_of(c) for c in cells if grade_id(c) == exercise_id))


def _read(path: Path) -> JsonObject:
    notebook: JsonObject = json.loads(path.read_bytes())
    return notebook
