from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, same, show, word

from ._tools import PUBLIC_FIELDS

exercise = Exercise(
    hints=[
        "You cannot know the name of every private field. You do know the public ones.",
        "Build a new dict, by looping over the four public names and not over the record.",
    ],
    why="It names what may leave, so a field that is added next year stays private until someone "
    "decides otherwise. It builds a new dict, so the store keeps what it had.",
)

_PRIVATE = ("tenant", "customer_email", "internal_notes")


def _record(rng: Random, *others: str) -> dict[str, Any]:
    return {field: word(rng) for field in (*PUBLIC_FIELDS, *others)}


def _view(public_ticket: Any, record: dict[str, Any]) -> tuple[dict[str, Any], str]:
    given = f"The record was {record!r}."
    view = attempt(given, public_ticket, record).returned()
    said = f"{given}\nYou returned {show(view)}."
    require(isinstance(view, dict), f"{said}\nIt should be a dict.")
    return view, said


@exercise.rule("The public fields are kept")
def kept(public_ticket: Any, rng: Random) -> None:
    for changes in ({}, {"body": "", "status": None}, {"body": f"{word(rng)} " * 30}):
        record = _record(rng, *_PRIVATE) | changes
        view, said = _view(public_ticket, dict(record))
        for field in PUBLIC_FIELDS:
            require(
                field in view and same(view[field], record[field]),
                f"{said}\n{field} should be there, with the record's value.",
            )


@exercise.rule("Everything else is left out")
def left_out(public_ticket: Any, rng: Random) -> None:
    for others in (_PRIVATE, (*_PRIVATE, word(rng)), ("customer_id", "sub"), ()):
        view, said = _view(public_ticket, _record(rng, *others))
        extra = [field for field in view if field not in PUBLIC_FIELDS]
        require(
            not extra,
            f"{said}\nThe model would see {show(extra)}. Do you list what to drop?",
        )


@exercise.rule("The record is left as it was")
def untouched(public_ticket: Any, rng: Random) -> None:
    for record in (_record(rng, *_PRIVATE), _record(rng)):
        before = dict(record)
        view, said = _view(public_ticket, record)
        require(same(record, before), f"{said}\nThe record itself is now {show(record)}.")
        require(view is not record, f"{said}\nThat is the record itself. Build a new dict.")
