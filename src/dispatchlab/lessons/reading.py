"""Reads a notebook that a learner saved, and tells which lesson it is."""

import json
import re
from collections.abc import Mapping

from dispatchlab.errors import InputError
from dispatchlab.lessons.cells import checked_by, digest, grade_id, metadata_of, role_of, source_of
from dispatchlab.lessons.names import DEFINITION
from dispatchlab.transcript import JsonObject

MAX_NOTEBOOK_BYTES = 50 * 2**20
MAX_CELLS = 2_000


def parse_notebook(raw: bytes) -> JsonObject:
    """Asks only for a list of cells, since editors damage the rest in many ways."""
    if len(raw) > MAX_NOTEBOOK_BYTES:
        raise InputError(f"it is larger than {MAX_NOTEBOOK_BYTES // 2**20} MB")
    if not raw.strip():
        raise InputError("the file is empty")
    try:
        notebook = json.loads(raw)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text, as a notebook must be") from None
    except (ValueError, RecursionError) as error:
        if b"\n<<<<<<< " in raw:
            raise InputError("it holds the markers of an unfinished git merge") from None
        raise InputError(f"it is cut short, or is not a notebook's JSON ({error})") from None
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise InputError("it is JSON, but not a notebook with a list of cells")
    if len(cells) > MAX_CELLS:
        raise InputError(f"it has more than {MAX_CELLS:,} cells")
    return dict(notebook)


def answer_names(lesson: JsonObject) -> dict[str, str]:
    """For each exercise's id, the name that its answer must define."""
    checks = (cell for cell in lesson["cells"] if role_of(cell) == "check")
    return dict(filter(None, map(checked_by, checks)))


class Recogniser:
    """Knows a lesson by its cells' ids, text and definitions, whichever have survived."""

    def __init__(self, lessons: Mapping[str, JsonObject]) -> None:
        marks = {name: _marks(lesson) for name, lesson in lessons.items()}
        for name, lesson in lessons.items():
            marks[name] |= {f"defines {answer}" for answer in answer_names(lesson).values()}
        self._marks = marks

    def lesson_of(self, notebook: JsonObject) -> str | None:
        found = _marks(notebook)
        code = "\n".join(map(source_of, notebook["cells"]))
        found |= {f"defines {name}" for name in DEFINITION.findall(code)}
        scores = sorted(((len(found & m), name) for name, m in self._marks.items()), reverse=True)
        if scores and scores[0][0] > max([0, *(score for score, _ in scores[1:])]):
            return scores[0][1]
        stated = metadata_of(notebook, "dispatchlab").get("lesson")
        return stated if isinstance(stated, str) and stated in self._marks else None


def _marks(notebook: JsonObject) -> set[str]:
    marks = set()
    for cell in notebook["cells"]:
        source = source_of(cell)
        marks |= {f"id {grade_id(cell) or cell.get('id')}", f"text {digest(source)}"}
        marks |= {f"checks {name}" for name in re.findall(r'^check\(\s*"(\w+)"', source, re.M)}
    return marks - {"id given-setup", "id None", f"text {digest('')}"}
