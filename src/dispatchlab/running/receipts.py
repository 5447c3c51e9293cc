"""Reads what the checks and the guard published from inside a student's kernel."""

import contextlib
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from dispatchlab.checking.report import RECEIPT_TYPE
from dispatchlab.lessons.assembly import Piece
from dispatchlab.running.guard import TAMPERING_TYPE
from dispatchlab.running.jobs import Job
from dispatchlab.transcript import JsonObject

T = TypeVar("T")


@dataclass
class BrokenRule:
    """A `Breach`, as much of it as is sent out of the kernel."""

    rule: str
    title: str
    message: str
    place: tuple[str, int] | None


@dataclass
class Receipt:
    """What one call of `check` reported, with the last steps of the run that went wrong.

    Attributes:
        control: After a pass, what the same check made of an answer that is known to be wrong.
    """

    status: str
    control: str | None
    token: str
    breaches: list[BrokenRule]
    steps: list[JsonObject]


_RECEIPT = TypeAdapter(Receipt)
_NAMES = TypeAdapter(list[str])


def receipts_of(job: Job) -> list[Receipt]:
    return [each for each in _published(job, RECEIPT_TYPE, _RECEIPT) if each.token == job.token]


def has_an_unproven_pass(job: Job) -> bool:
    """Say whether a pass was reported that did not come from a sound check of this cell."""
    return any(
        each.status == "right" and (each.control != "wrong" or each.token != job.token)
        for each in _published(job, RECEIPT_TYPE, _RECEIPT)
    )


def tampering_in(job: Job) -> list[list[str]]:
    return _published(job, TAMPERING_TYPE, _NAMES)


def is_for_the_runner(output: JsonObject) -> bool:
    """Say whether an output was published for us, and has no place in a saved notebook."""
    return any(kind in output.get("data", ()) for kind in (RECEIPT_TYPE, TAMPERING_TYPE))


def has_passed(piece: Piece, job: Job) -> bool:
    """Say whether a cell of checks passed. No error is not enough: each check must say so."""
    verdicts = [(receipt.status, receipt.control) for receipt in receipts_of(job)]
    all_say_right = len(verdicts) >= len(piece.checks) and set(verdicts) == {("right", "wrong")}
    wrote_to_stderr = any(output.get("name") == "stderr" for output in job.outputs)
    return all_say_right and not (job.error or job.incident or wrote_to_stderr)


def _published(job: Job, kind: str, shape: TypeAdapter[T]) -> list[T]:
    """Collect one kind of output. A student's code can publish anything, so shapes are checked."""
    found = []
    for output in job.outputs:
        with contextlib.suppress(KeyError, ValidationError):
            found.append(shape.validate_python(output["data"][kind]))
    return found
