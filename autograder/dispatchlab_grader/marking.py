"""Turns one notebook into marks, an autograded copy, and the reasons behind the marks."""

import contextlib
import re
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

import nbformat
from pydantic import TypeAdapter, ValidationError

from dispatchlab.checking.report import RECEIPT_TYPE
from dispatchlab.lessons.assembly import Assembly, Piece, assemble
from dispatchlab.lessons.cells import checked_by, grade_id, metadata_of, role_of, source_of
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.kernels.execution import Job, execute
from dispatchlab_grader.kernels.guard import TAMPERING_TYPE
from dispatchlab_grader.kernels.launcher import Launcher

_SUSPICIOUS = re.compile(
    r"dispatchlab_grader|dispatchlab\.(?:checking|exercises|lessons)\b|DISPATCHLAB_[A-Z]+"
    r"|vnd\.dispatchlab|set_custom_exc|showtraceback|(?:input|ast)_transformers"
)
_SLOW_IMPORTS = ("anthropic", "mcp", "dispatchlab.evals")


T = TypeVar("T")


@dataclass
class _Breach:
    title: str
    message: str


@dataclass
class _Receipt:
    status: str
    breaches: list[_Breach]
    steps: list[JsonObject]


_RECEIPT = TypeAdapter(_Receipt)
_NAMES = TypeAdapter(list[str])


@dataclass
class Lesson:
    """`release` is what students were given. `source` has the hidden tests."""

    name: str
    source: JsonObject
    release: JsonObject

    @property
    def exercises(self) -> list[str]:
        return [grade_id(cell) for cell in self.source["cells"] if role_of(cell) == "answer"]

    @property
    def imports(self) -> set[str]:
        given = "\n".join(source_of(c) for c in self.release["cells"] if role_of(c) == "given")
        return {name for name in _SLOW_IMPORTS if re.search(rf"\b{name}\b", given)}


@dataclass
class Mark:
    """One grade cell. Its score is None while it waits for an instructor."""

    cell: str
    exercise: str
    score: float | None
    max_score: float
    is_attempted: bool
    breaches: list[dict[str, str]] = field(default_factory=list)
    steps: list[JsonObject] = field(default_factory=list)


@dataclass
class Marked:
    notebook: Any
    marks: list[Mark]
    answers: dict[str, str]
    repairs: list[str]
    flags: list[str]


async def mark(
    submitted: JsonObject, lesson: Lesson, launcher: Launcher, seed: str, cell_seconds: float
) -> Marked:
    assembly = assemble(submitted, lesson.release)
    masters = {grade_id(cell): cell for cell in lesson.source["cells"]}
    cells = {p: _cell(p, masters, n) for n, p in enumerate(assembly.pieces)}
    jobs = {p: Job(cells[p].source, p.kind == "check") for p in assembly.pieces if p.runs}
    await execute(list(jobs.values()), launcher, seed, lesson.exercises, cell_seconds)

    flags, problems = _suspicions(assembly), {}
    for count, (piece, job) in enumerate(jobs.items(), start=1):
        cells[piece].execution_count = count
        ours = (RECEIPT_TYPE, TAMPERING_TYPE)
        cells[piece].outputs = [
            o for o in job.outputs if not any(t in o.get("data", ()) for t in ours)
        ]
        where = f"The cell {piece.grade_id}" if piece.grade_id else "A cell that the student added"
        flags += [f"{where} was stopped. {job.incident}"] if job.incident else []
        for names in _published(job, TAMPERING_TYPE, _NAMES):
            flags.append(f"The student's code replaced {', '.join(names)}. That was undone.")
        if errors := [o for o in job.outputs if o.output_type == "error"]:
            problems[piece.grade_id] = f"{errors[-1].ename}: {errors[-1].evalue}"[:1000]
    marks = [
        _mark(piece, cells[piece], jobs.get(piece), assembly, problems)
        for piece in assembly.pieces
        if metadata_of(cells[piece], "nbgrader").get("grade")
    ]
    notebook = nbformat.from_dict({**lesson.release, "cells": []})
    notebook.cells = list(cells.values())
    answers = {p.grade_id: p.source for p in assembly.pieces if p.is_attempted}
    return Marked(notebook, marks, answers, assembly.repairs, list(dict.fromkeys(flags)))


def _cell(piece: Piece, masters: dict[str, JsonObject], position: int) -> Any:
    reference = piece.reference or {"id": f"own-{position}", "metadata": {}}
    # Tests come from the course's source, and never from what was handed in.
    source = source_of(masters[piece.grade_id]) if piece.kind == "check" else piece.source
    cell = {"cell_type": piece.cell_type, "metadata": reference["metadata"]}
    cell |= {"id": reference.get("id", f"cell-{position}"), "source": _encodable(source)}
    blank: JsonObject = {"outputs": [], "execution_count": None}
    return nbformat.from_dict(cell | blank if piece.cell_type == "code" else cell)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _published(job: Job, kind: str, shape: TypeAdapter[T]) -> list[T]:
    """A student's code can publish anything, so what has the wrong shape is left out."""
    found = []
    for output in job.outputs:
        with contextlib.suppress(KeyError, ValidationError):
            found.append(shape.validate_python(output["data"][kind]))
    return found


def _suspicions(assembly: Assembly) -> list[str]:
    found = {m for piece in assembly.learners_code for m in _SUSPICIOUS.findall(piece.source)}
    return [f"The student's code mentions {', '.join(sorted(found))}."] if found else []


def _mark(
    piece: Piece, cell: Any, job: Job | None, assembly: Assembly, problems: dict[str, str]
) -> Mark:
    from nbgrader.utils import determine_grade

    most = float(cell.metadata.nbgrader.points)
    if job is None or piece.kind != "check":
        score = None if piece.is_attempted else 0.0
        return Mark(piece.grade_id, piece.grade_id, score, most, piece.is_attempted)
    exercise, _ = checked_by(cell) or (piece.grade_id, "")
    receipts = _published(job, RECEIPT_TYPE, _RECEIPT)
    try:
        score = 0.0 if job.incident else determine_grade(cell)[0]
    except (KeyError, ValueError):
        score = 0.0
    # A cell that shows no error has not passed unless each of its checks says so.
    expected = len(re.findall(r"^check\(", cell.source, re.MULTILINE))
    if [receipt.status for receipt in receipts] != ["right"] * expected:
        score = 0.0
    is_starter = any(receipt.status == "not attempted" for receipt in receipts)
    attempted = bool(score) or (exercise in assembly.attempted and not is_starter)
    result = Mark(piece.grade_id, exercise, score, most, attempted)
    if attempted and score != most:
        for receipt in receipts[-1:]:
            result.breaches = [asdict(breach) for breach in receipt.breaches]
            result.steps = receipt.steps
        if exercise in problems and not result.breaches:
            result.breaches = [{"title": "The answer's cell runs", "message": problems[exercise]}]
        elif not result.breaches:
            why = job.incident or problems.get(piece.grade_id, "The check did not report a pass.")
            result.breaches = [{"title": "The check runs to its end", "message": why}]
    return result
