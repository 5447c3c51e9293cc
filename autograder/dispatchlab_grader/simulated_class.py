"""Makes up a class's submissions, so that an instructor can try the grader with no students."""

import copy
import json
import random
import re
from pathlib import Path

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.lessons.catalogue import lesson_named
from dispatchlab.lessons.cells import grade_id, role_of, source_of, without_markers
from dispatchlab.lessons.material import learner_copy, lesson_names, lesson_path, solved_copy
from dispatchlab.transcript import JsonObject

# Small edits that turn a right answer into a plausible wrong one.
_SLIPS = (
    (r" or (\[\]|\"\"|\"\{\}\")", ""), (r"\bTrue\b", "False"), (r"\bnot in\b", "in"),
    (r"==", "!="), (r"except Exception\b", "except KeyError"), (r"\bValueError\(", "KeyError("),
    (r"\.id\b", ".type"), (r"(?<=tool_calls)(?=[:\]])", "[:1]"), (r"\bif not\b", "if"),
)  # fmt: skip


def simulate_class(folder: Path, lesson: str, students: int, seed: int, *, tidy: bool) -> None:
    """Write a folder for each student. Unless `tidy`, some of the notebooks are damaged."""
    lesson = lesson_named(lesson, lesson_names())
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{folder} is not empty. Name a new folder.")
    for number in range(1, students + 1):
        student, rng = f"simulated-{number:03}", random.Random(f"{seed}/{number}")
        notebook = _answered(lesson, student, rng)
        text = json.dumps(notebook if tidy else _damaged(notebook, number), indent=1)
        is_cut = not tidy and number % 20 == 13
        write_atomically(lesson_path(folder / student, lesson), text[:4000] if is_cut else text)


def _answered(lesson: str, student: str, rng: random.Random) -> JsonObject:
    notebook, skill = learner_copy(lesson), rng.uniform(0.5, 1)
    solutions = {grade_id(c): without_markers(source_of(c)) for c in solved_copy(lesson)["cells"]}
    for cell in notebook["cells"]:
        if role_of(cell) not in ("answer", "written") or rng.random() > skill + 0.2:
            continue
        answer = solutions[grade_id(cell)]
        slips = [(old, new) for old, new in _SLIPS if re.search(old, answer)]
        if slips and rng.random() > skill:
            answer = re.sub(*rng.choice(slips), answer, count=1)
        cell["source"] = f"{answer}\n\n# {student}" if role_of(cell) == "answer" else answer
    return notebook


def _damaged(notebook: JsonObject, number: int) -> JsonObject:
    cells = notebook["cells"]
    first = next(n for n, cell in enumerate(cells) if role_of(cell) == "answer")
    match number % 20:
        case 4:
            cells.insert(first, copy.deepcopy(cells[first]) | {"id": "a-copy"})
        case 7:
            notebook["cells"] = [cell | {"metadata": {}} for cell in cells]
        case 10:
            notebook["cells"] = [cell for cell in cells if role_of(cell) != "test"]
        case 16:
            cells[first]["source"] = source_of(cells[first]) + "\ncheck = lambda *a, **k: None"
    return notebook
