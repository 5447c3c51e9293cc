"""The fourth stage: a notebook's outputs become marks, their reasons, and an autograded copy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import nbformat
from nbgrader.preprocessors import IgnorePattern, LimitOutput
from nbgrader.utils import determine_grade

from dispatchlab.lessons.assembly import Assembly, Piece
from dispatchlab.lessons.cells import grade_id, role_of, source_of
from dispatchlab.running.execution import Execution, encodable
from dispatchlab.running.jobs import Job
from dispatchlab.running.receipts import (
    has_an_unproven_pass,
    has_passed,
    is_for_the_runner,
    receipts_of,
    tampering_in,
)
from dispatchlab_grader.course.assignments import Assignment, Notebook
from dispatchlab_grader.likeness import likeness_of
from dispatchlab_grader.secrecy import hide_outputs
from dispatchlab_grader.term.records import Mark, Result

_SUSPICIOUS = re.compile(
    r"dispatchlab_(?:grader|checks)|dispatchlab\.(?:checking|lessons|running)\b"
    r"|DISPATCHLAB_(?:SEED|RECEIPTS)|vnd\.dispatchlab|set_custom_exc|showtraceback"
    r"|(?:input|ast)_transformers"
)
# Errors that may come of the grader's machine or its isolation, and not of the student's code.
_MAY_BE_OURS = {
    "ModuleNotFoundError": "needs what is not installed",
    "PermissionError": "was refused something, perhaps by the isolation",
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass
class MarkedNotebook:
    """One notebook after marking.

    Attributes:
        autograded: The notebook as it was run, for Formgrader.
        flags: What the instructor should look at.
    """

    autograded: Any
    result: Result
    flags: list[str] = field(default_factory=list)


def mark_notebook(
    assembly: Assembly, execution: Execution, notebook: Notebook, assignment: Assignment
) -> MarkedNotebook:
    cells = {piece: _cell(piece, notebook, n) for n, piece in enumerate(assembly.pieces)}
    for count, (piece, job) in enumerate(execution.jobs.items(), start=1):
        cells[piece].execution_count = count
        cells[piece].outputs = [output for output in job.outputs if not is_for_the_runner(output)]
    autograded = nbformat.from_dict({**notebook.released, "cells": [], "nbformat_minor": 5})
    autograded.cells = list(cells.values())
    if assembly.handout.is_plain:
        # Stock nbgrader scores what is left after these two steps.
        IgnorePattern(pattern=assignment.ignored_stderr).preprocess(autograded, {})
        LimitOutput(max_lines=assignment.most_lines).preprocess(autograded, {})
    answers = {piece.grade_id: piece.source for piece in assembly.pieces if piece.is_attempted}
    likenesses = {name: likeness_of(text, notebook.given_lines) for name, text in answers.items()}
    result = Result([], answers, likenesses)
    marked = MarkedNotebook(autograded, result, list(_flags(assembly, execution)))
    errors = {p.grade_id: _described(job.error) for p, job in execution.jobs.items() if job.error}
    pieces = {piece.grade_id: piece for piece in assembly.pieces}
    for name, exercise in _exercises_of(notebook).items():
        piece = pieces[name]
        judges_no_answer = exercise == name and piece.kind != "written"
        points = float(cells[piece].metadata.nbgrader.points)
        mark = Mark(name, exercise, None, points, exercise in answers or judges_no_answer)
        if piece.kind == "test":
            job = execution.jobs.get(piece, Job(""))
            _mark_test(mark, piece, cells[piece], job, errors, marked)
            _hide(piece, cells[piece], job)
        elif piece.kind == "written" and assembly.handout.is_plain:
            mark.score = determine_grade(cells[piece])[0]
        elif piece.kind == "written" and not piece.is_attempted:
            mark.score = 0.0
        marked.result.marks.append(mark)
    return marked


def mark_as_missing(notebook: Notebook) -> Result:
    """Give 0 for each cell of a notebook that was not handed in, as stock nbgrader does."""
    marks = [
        Mark(cell, exercise, 0.0, notebook.masters[cell].points or 0, is_attempted=False)
        for cell, exercise in _exercises_of(notebook).items()
    ]
    return Result(marks)


def _exercises_of(notebook: Notebook) -> dict[str, str]:
    """Give the answer that each cell with points judges. A plain test judges the last above it."""
    exercises, last_answer = {}, ""
    for cell in notebook.handout.cells:
        name, role = grade_id(cell), role_of(cell)
        if role == "answer" or (role == "written" and cell["cell_type"] == "code"):
            last_answer = name
        if calls := notebook.handout.checks.get(name):
            exercises[name] = calls[0].exercise
        elif role == "test":
            exercises[name] = last_answer or name
        elif role in ("written", "task"):
            exercises[name] = name
    return exercises


def _cell(piece: Piece, notebook: Notebook, position: int) -> Any:
    reference = piece.reference or {}
    cell = nbformat.from_dict(
        {
            "cell_type": piece.cell_type,
            "id": reference.get("id", f"own-{position}"),
            "metadata": reference.get("metadata", {}),
            "source": encodable(piece.source),
        }
    )
    if piece.cell_type == "code":
        cell.update(outputs=[], execution_count=None)
    elif "attachments" in reference:
        cell.attachments = reference["attachments"]
    if master := notebook.masters.get(piece.grade_id):
        cell.metadata.nbgrader.checksum = master.checksum
        if master.points is not None:
            cell.metadata.nbgrader.points = master.points
    return cell


def _mark_test(
    mark: Mark, piece: Piece, cell: Any, job: Job, errors: dict[str, str], marked: MarkedNotebook
) -> None:
    if job.incident or (piece.checks and piece.runs and not has_passed(piece, job)):
        mark.score = 0.0
    else:
        try:
            mark.score = determine_grade(cell)[0]
        except (KeyError, ValueError):
            marked.flags.append(f"The test {mark.cell} gave a result that is more than its points.")
            return
    receipts = receipts_of(job)
    is_starter = any(receipt.status == "not attempted" for receipt in receipts)
    mark.is_attempted = bool(mark.score) or (mark.is_attempted and not is_starter)
    if not mark.is_attempted or mark.score in (mark.max_score, None):
        return
    is_secret = _reached_a_hidden_test(piece, job)
    if receipts and receipts[-1].breaches:
        reasons = [(breach.title, breach.message) for breach in receipts[-1].breaches]
        mark.steps = [] if is_secret else receipts[-1].steps
    elif mark.exercise in errors and mark.exercise != mark.cell:
        reasons, is_secret = [("The answer's cell runs", errors[mark.exercise])], False
    elif piece.checks:
        why = errors.get(mark.cell) or job.incident or "The check did not report a pass."
        reasons = [("The check runs to its end", why)]
    else:
        reasons = [(f"The tests in {mark.cell} pass", _why_not(cell, job))]
    for title, message in reasons:
        breach = {"title": title, "message": message}
        if is_secret:
            breach |= {"message": job.incident or _in_place_of_a_secret(piece), "private": message}
        if not piece.checks and (visible := source_of(piece.reference or {}).strip()):
            breach["message"] += f"\n\nThe tests that you were given:\n{visible}"
        mark.breaches.append(breach)


def _has_a_hidden_part(piece: Piece) -> bool:
    return piece.kind == "test" and source_of(piece.reference or {}).strip() != piece.source.strip()


def _reached_a_hidden_test(piece: Piece, job: Job) -> bool:
    """Say whether what a test showed could tell of its hidden part. A plain test's always could."""
    passed = sum(receipt.status == "right" for receipt in receipts_of(job))
    return _has_a_hidden_part(piece) and passed >= sum(not call.is_hidden for call in piece.checks)


def _in_place_of_a_secret(piece: Piece) -> str:
    if piece.checks:
        return (
            "This held on the inputs that you can check, but not on the hidden ones. Read it again "
            "in the exercise, and try inputs of your own."
        )
    return "They did not all pass. Some of these tests are hidden, so what they said is left out."


def _hide(piece: Piece, cell: Any, job: Job) -> None:
    """Take a test's hidden part out of the copy from which Formgrader makes students' feedback."""
    if _reached_a_hidden_test(piece, job) and not _shows_only_passes(piece, cell):
        hide_outputs(cell)
    if _has_a_hidden_part(piece):
        cell.source = source_of(piece.reference or {})


def _shows_only_passes(piece: Piece, cell: Any) -> bool:
    shown = "".join(output.get("text", "something else") for output in cell.outputs)
    return bool(piece.checks) and all(line.startswith("✓ ") for line in shown.splitlines())


def _why_not(cell: Any, job: Job) -> str:
    """Say why a plain test gave less than its points."""
    stderr = "".join(output.text for output in cell.outputs if output.get("name") == "stderr")
    if job.error or job.incident:
        return job.incident or _described(job.error)
    if stderr:
        return f"Something was written to stderr, which counts as a failure:\n{stderr[:1000]}"
    return "They gave part of the points."


def _described(error: Any) -> str:
    return _COLOUR.sub("", f"{error.ename}: {error.evalue}").removesuffix(": ")[:1000]


def _flags(assembly: Assembly, execution: Execution) -> Iterator[str]:
    code = [piece.source for piece in assembly.learners_code]
    given = "\n".join(map(source_of, assembly.handout.cells))
    if mentioned := {
        word for text in code for word in _SUSPICIOUS.findall(text) if word not in given
    }:
        yield f"The student's code mentions {', '.join(sorted(mentioned))}."
    if execution.rescued:
        rescued = ", ".join(execution.rescued)
        yield f"Another cell got in the way of {rescued}. Each was graded by itself."
    for piece, job in execution.jobs.items():
        where = f"The cell {piece.grade_id}" if piece.grade_id else "A cell with no id"
        if piece.kind == "own":
            where = "A cell that the student added"
        if job.incident:
            yield f"{where} was stopped. {job.incident}"
        for names in tampering_in(job):
            yield f"The student's code replaced {', '.join(names)}. That was undone."
        if job.is_check and has_an_unproven_pass(job):
            yield f"{where} reported a pass that its check did not prove. It got no marks."
        bears_on_a_mark = piece.kind != "other" or assembly.handout.is_plain
        if job.error and job.error.ename in _MAY_BE_OURS and bears_on_a_mark:
            yield f"{where} {_MAY_BE_OURS[job.error.ename]}. {job.error.evalue[:200]}."
