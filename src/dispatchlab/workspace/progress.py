"""How far a learner has got, found by checking the answers in their saved notebooks."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError
from dispatchlab.exercises import rules_digest
from dispatchlab.lessons.assembly import Assembly, assemble
from dispatchlab.lessons.cells import checked_by, digest, role_of
from dispatchlab.lessons.material import learner_copy, lesson_names, lesson_path
from dispatchlab.widgets.progress import ExerciseProgress, LessonProgress
from dispatchlab.workspace import folder as folders

CELL_SECONDS = 30


def progress_in(folder: Path) -> list[LessonProgress]:
    folders.require_ours(folder)
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        return list(pool.map(lambda name: _lesson_progress(folder, name), lesson_names()))


def _lesson_progress(folder: Path, name: str) -> LessonProgress:
    lesson, path, problem = learner_copy(name), lesson_path(folder, name), ""
    try:
        assembly = assemble(folders.read(path), lesson)
    except (InputError, OSError):
        problem = "This notebook is missing or damaged. `dispatchlab init` puts that right."
        assembly = assemble(lesson, lesson)
    has_code = any(piece.is_attempted for piece in assembly.learners_code)
    verdicts = (
        _remembered(folder / folders.STATE / f"{name}.json", name, assembly) if has_code else {}
    )
    exercises, heading = [], ""
    for piece in assembly.pieces:
        if piece.kind == "other":
            heading = [heading, *re.findall(r"^### (.+)", piece.source, re.MULTILINE)][-1]
        if piece.reference and role_of(piece.reference) in ("answer", "written"):
            status = "written" if piece.kind == "written" else verdicts.get(piece.grade_id, "wrong")
            link = f"{name}/{name}.ipynb#{heading.replace('`', '').replace(' ', '-')}"
            status = status if piece.is_attempted else "not attempted"
            exercises.append(ExerciseProgress(piece.grade_id, status, link))
    return LessonProgress(name, exercises, problem)


def _remembered(cache: Path, lesson: str, assembly: Assembly) -> dict[str, str]:
    key = digest(rules_digest(lesson) + "\0".join(p.source for p in assembly.pieces if p.runs))
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(cache.read_bytes())[key])
    verdicts = _check(assembly)
    with contextlib.suppress(OSError):
        write_atomically(cache, json.dumps({key: verdicts}))
    return verdicts


def _check(assembly: Assembly) -> dict[str, str]:
    """Run the checks in a fresh kernel. A cell that kills it is left out of the next try."""
    import nbformat
    from nbclient import NotebookClient
    from nbclient.exceptions import CellTimeoutError, DeadKernelError

    pieces = [piece for piece in assembly.pieces if piece.runs]
    while True:
        cells = [nbformat.v4.new_code_cell(piece.source) for piece in pieces]
        client = NotebookClient(
            nbformat.v4.new_notebook(cells=cells), allow_errors=True, timeout=CELL_SECONDS,
            shutdown_kernel="immediate", store_widget_state=False,
        )  # fmt: skip
        environment = {**os.environ, "DISPATCHLAB_STATIC": "1"}
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            try:
                client.execute(cwd=scratch, env=environment, stderr=subprocess.DEVNULL)
                break
            except (CellTimeoutError, DeadKernelError):
                del pieces[max(0, client.code_cells_executed - 1)]
    raised = {
        piece: [output.ename for output in cell.outputs if output.output_type == "error"]
        for piece, cell in zip(pieces, cells, strict=True)
    }
    errors: dict[str, list[str]] = {}
    for piece in assembly.pieces:
        if piece.kind == "check" and (checked := checked_by({"source": piece.source})):
            errors.setdefault(checked[0], []).extend(raised.get(piece, ["DeadKernel"]))
    outcomes = {frozenset(): "right", frozenset(["NotAttempted"]): "not attempted"}
    return {name: outcomes.get(frozenset(found), "wrong") for name, found in errors.items()}
