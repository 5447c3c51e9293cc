"""Reads what the checks and the guard published from inside a student's kernel."""

import contextlib
import re
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from dispatchlab.checking.report import RECEIPT_TYPE
from dispatchlab.transcript import JsonObject
from dispatchlab_grader.kernels.execution import Job
from dispatchlab_grader.kernels.guard import TAMPERING_TYPE

T = TypeVar("T")


@dataclass
class Breach:
    title: str
    message: str


@dataclass
class Receipt:
    status: str
    breaches: list[Breach]
    steps: list[JsonObject]


_RECEIPT = TypeAdapter(Receipt)
_NAMES = TypeAdapter(list[str])


def receipts_of(job: Job) -> list[Receipt]:
    return _published(job, RECEIPT_TYPE, _RECEIPT)


def tampering_in(job: Job) -> list[list[str]]:
    return _published(job, TAMPERING_TYPE, _NAMES)


def is_ours(output: JsonObject) -> bool:
    return any(kind in output.get("data", ()) for kind in (RECEIPT_TYPE, TAMPERING_TYPE))


def has_passed(job: Job) -> bool:
    """A cell that shows no error has not passed unless each of its checks says so."""
    expected = ["right"] * len(re.findall(r"^check\(", job.source, re.MULTILINE))
    statuses = [receipt.status for receipt in receipts_of(job)]
    has_erred = any(o.output_type == "error" or o.get("name") == "stderr" for o in job.outputs)
    return statuses == expected and not has_erred and not job.incident


def _published(job: Job, kind: str, shape: TypeAdapter[T]) -> list[T]:
    """A student's code can publish anything, so what has the wrong shape is left out."""
    found = []
    for output in job.outputs:
        with contextlib.suppress(KeyError, ValidationError):
            found.append(shape.validate_python(output["data"][kind]))
    return found
