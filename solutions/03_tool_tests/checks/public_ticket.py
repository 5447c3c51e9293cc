import copy
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt, draw, require, same, show, word

from ._tools import PUBLIC_FIELDS

exercise = Exercise(
    hints=[
        "You cannot know the name of every private field. You do know the public ones.",
        "Build a new dict, by looping over the four public names and not over the record.",
    ],
    why="It names what may leave, so a field that is added next year stays private until someone "
    "decides otherwise. It builds a new dict, so the store keeps what it had.",
)

_PRIVATE = {
    "tenant": "north",
    "customer_email": "c1@example.com",
    "internal_notes": "Possible fraud.",
}
_LOOK_ALIKES = (
    "customer_id", "id_card", "_id", "ID", "id ", "Subject", "sub", "subject_line", "body_html",
    "status_note", "ticket.status", "title", "created_at", "priority", "ok", "",
)  # fmt: skip
_ODD_VALUES: tuple[object, ...] = (
    "", " ", None, 0, False, 1042, 0.1 + 0.2, "0042", "Closed", "closed", "internal", [], (41, 42),
    ["worn", "split", "worn"], {"text": "Split sole", "tenant": "north"},
    "Write to c1@example.com in the north. Card 4242 4242 4242 4242. Possible fraud.",
)  # fmt: skip


def _public(rng: Random) -> dict[str, Any]:
    return {
        "id": f"T-{draw.order_id(rng)}",
        "subject": f"My {word(rng).replace('_', ' ')}",
        "body": "Please help.",
        "status": "open",
    }


def _view(public_ticket: Any, record: dict[str, Any]) -> Outcome:
    outcome = attempt(f"The record was {show(record)}.", public_ticket, record)
    view = outcome.returned()
    require(isinstance(view, dict), f"{outcome.given}\nIt returned {show(view)}, not a dict.")
    return outcome


def _keeps(outcome: Outcome, public: dict[str, Any], advice: str) -> None:
    if not all(
        field in outcome.value and same(outcome.value[field], public[field]) for field in public
    ):
        outcome.equals(public, advice)


@exercise.rule("The public fields are kept", cases=PUBLIC_FIELDS)
def kept(public_ticket: Any, rng: Random, field: str) -> None:
    # The other three fields stay the same, so a result that was kept from the last call shows.
    plain = _public(rng)
    for value in (plain[field], *_ODD_VALUES, draw.json_value(rng), draw.awkward_text(rng)):
        public = plain | {field: value}
        outcome = _view(public_ticket, copy.deepcopy(public) | _PRIVATE)
        _keeps(outcome, public, "Each public field should be there, with this record's own value.")


@exercise.rule("Everything else is left out")
def left_out(public_ticket: Any, rng: Random) -> None:
    additions: list[dict[str, Any]] = [
        _PRIVATE,
        {},
        {word(rng): draw.text(rng)},
        {"refund_cents": 2500, "flagged": True, "owner": None, "history": [{"id": "T-1"}]},
        {"customer": {"id": "C-1", "status": "blocked"}},
        *({name: "For staff only."} for name in _LOOK_ALIKES),
    ]
    for others in additions:
        public = _public(rng)
        for record in (public | others, others | dict(reversed(public.items()))):
            outcome = _view(public_ticket, copy.deepcopy(record))
            outcome.equals(public, "Do you take the four public fields by their exact names?")


@exercise.rule("The record is left as it was")
def untouched(public_ticket: Any, rng: Random) -> None:
    untidy = {"subject": draw.awkward_text(rng), "body": ["worn", "split"], "owner": None}
    for others in (_PRIVATE, {}, untidy):
        record = _public(rng) | others
        before = copy.deepcopy(record)
        first = _view(public_ticket, record)
        require(same(record, before), f"{first.given}\nThe record itself is now {show(record)}.")
        require(
            first.value is not record,
            f"{first.given}\nIt returned the record itself. Build a new dict.",
        )
        require(
            _view(public_ticket, record).value is not first.value,
            f"{first.given}\nTwo calls returned the very same dict. Build a new one each time.",
        )
