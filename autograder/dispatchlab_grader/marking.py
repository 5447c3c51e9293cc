"""Turns one notebook into marks, an autograded copy, and the reasons behind the marks."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import nbformat

from dispatchlab.lessons.assembly import Assembly, Piece, assemble
from dispatchlab.lessons.cells import checked_by, grade_id, metadata_of, role_of, source_of
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.bystanders import Bystanders
from dispatchlab_grader.kernels.execution import Job, Runner
from dispatchlab_grader.kernels.launcher import Launcher
from dispatchlab_grader.receipts import has_passed, is_ours, receipts_of, tampering_in

_SUSPICIOUS = re.compile(
    r"dispatchlab_grader|dispatchlab\.(?:checking|exercises|lessons)\b|DISPATCHLAB_(?:SEED|RECEIPTS)"
    r"|vnd\.dispatchlab|set_custom_exc|showtraceback|(?:input|ast)_transformers"
)
_SLOW_IMPORTS = ("anthropic", "mcp", "dispatchlab.evals")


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
    runner = Runner(launcher, seed, lesson.exercises, cell_seconds)
    jobs, rescues = await _run(assembly, cells, runner)
    flags, problems = [*_suspicions(assembly), *rescues], {}
    for count, (piece, job) in enumerate(jobs.items(), start=1):
        cells[piece].execution_count = count
        cells[piece].outputs = [output for output in job.outputs if not is_ours(output)]
        where = f"The cell {piece.grade_id}" if piece.grade_id else "A cell that the student added"
        flags += [f"{where} was stopped. {job.incident}"] if job.incident else []
        for names in tampering_in(job):
            flags.append(f"The student's code replaced {', '.join(names)}. That was undone.")
        if errors := [o for o in job.outputs if o.output_type == "error"]:
            problems[piece.grade_id] = f"{errors[-1].ename}: {errors[-1].evalue}"[:1000]
            if piece.kind == "answer" and errors[-1].ename == "ModuleNotFoundError":
                flags.append(f"{where} needs what is not installed. {errors[-1].evalue[:200]}.")
    marks = [
        _mark(piece, cells[piece], jobs.get(piece), assembly, problems)
        for piece in assembly.pieces
        if metadata_of(cells[piece], "nbgrader").get("grade")
    ]
    notebook = nbformat.from_dict({**lesson.release, "cells": []})
    notebook.cells = list(cells.values())
    answers = {p.grade_id: p.source for p in assembly.pieces if p.is_attempted}
    return Marked(notebook, marks, answers, assembly.repairs, list(dict.fromkeys(flags)))


async def _run(
    assembly: Assembly, cells: dict[Piece, Any], runner: Runner
) -> tuple[dict[Piece, Job], list[str]]:
    """The whole notebook, then by itself each exercise that another cell may have spoiled."""

    def jobs_for(pieces: Iterable[Piece]) -> dict[Piece, Job]:
        return {p: Job(cells[p].source, p.kind == "check") for p in pieces if p.runs}

    jobs, bystanders, rescued = jobs_for(assembly.pieces), Bystanders(assembly), []
    left = await runner.run(list(jobs.values()), lost_checks=2)
    for exercise in (piece.grade_id for piece in assembly.pieces if piece.is_attempted):
        failed = [p for p in bystanders.checks_of(exercise) if not has_passed(jobs[p])]
        unreached = [piece for piece in failed if jobs[piece] in left]
        if unreached or (failed and bystanders.could_disturb(exercise)):
            alone = jobs_for(bystanders.needed_by(exercise))
            await runner.run(list(alone.values()))
            spoiled = [p for p in failed if has_passed(alone[p]) and p not in unreached]
            counted = [p for p in alone if p in spoiled or jobs[p] in left]
            jobs |= {piece: alone[piece] for piece in counted}
            rescued += [exercise] if spoiled else []
    note = f"Another cell got in the way of {', '.join(rescued)}. Each was graded by itself."
    return jobs, [note] if rescued else []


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
    receipts = receipts_of(job)
    try:
        score = determine_grade(cell)[0] if has_passed(job) else 0.0
    except (KeyError, ValueError):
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
