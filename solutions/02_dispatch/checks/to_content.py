import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, require, same, show, word

exercise = Exercise(
    hints=[
        "Deal with a string first. Everything else can go through one call of json.dumps.",
        "json.dumps(value, default=f) calls f on each object that it cannot write, at any depth, "
        "and writes what f returns in its place.",
        "In f, a date or datetime has .isoformat(). dataclasses.is_dataclass and "
        "dataclasses.asdict deal with a record. For anything else, raise TypeError.",
    ],
    why="`default` is called at any depth, so a date inside a record inside a list needs no "
    "recursion of ours. The last line raises, where default=str would have sent the model "
    "'<Connection object at 0x7f…>' and hidden the mistake.",
    finished=[agent.to_content],
)


@dataclass
class Parcel:
    code: str
    sent: object


@dataclass(slots=True)
class Shipment:
    parcels: list[Parcel]


class Connection:
    def __init__(self) -> None:
        self.password = "swordfish"

    def __repr__(self) -> str:
        return "<Connection>"


def _reads_as(to_content: Any, value: object, expected: object) -> None:
    given = f"The tool returned {show(value)}."
    before = repr(value)
    text = attempt(given, to_content, value).returned()
    require(isinstance(text, str), f"{given}\nYou returned {show(text)}, which is not a string.")
    parsed = attempt(f"{given}\nYou returned {show(text)}. We parsed that.", json.loads, text)
    require(
        same(parsed.returned(), expected),
        f"{given}\nYour text parses to {show(parsed.value)}, and should to {show(expected)}.",
    )
    require(repr(value) == before, f"{given}\nYou changed that value to {show(value)}.")


@exercise.rule("A string stays as it is", cases=["?", "", ' say "hi" ', '{"ok": true}'])
def strings(to_content: Any, rng: Random, text: str) -> None:
    text = text.replace("?", word(rng))
    attempt(f"The tool returned the string {text!r}.", to_content, text).equals(text)


@exercise.rule("Anything else becomes JSON")
def as_json(to_content: Any, rng: Random) -> None:
    records = [{"id": word(rng), "open": True, "note": None}, {"id": "it's é", "n": 1.5}]
    for value in (records[0], records, [], {}, None, False, 0, rng.randint(2, 99)):
        _reads_as(to_content, value, json.loads(json.dumps(value)))


@exercise.rule("Dates are written in ISO form")
def dates(to_content: Any, rng: Random) -> None:
    moment = datetime(2026, 3, 3, 9, 30) + timedelta(hours=rng.randint(1, 999))
    for when in (moment, moment.date(), moment.replace(tzinfo=UTC)):
        _reads_as(to_content, {"at": when}, {"at": when.isoformat()})
        _reads_as(to_content, [{"log": [when]}], [{"log": [when.isoformat()]}])
        _reads_as(to_content, when, when.isoformat())


@exercise.rule("A dataclass becomes an object")
def records(to_content: Any, rng: Random) -> None:
    code, day = word(rng), date(2026, 3, rng.randint(1, 28))
    written = {"code": code, "sent": day.isoformat()}
    _reads_as(to_content, Parcel(code, None), {"code": code, "sent": None})
    _reads_as(to_content, [Parcel(code, day)] * 2, [written, written])
    _reads_as(to_content, {"s": Shipment([Parcel(code, day)])}, {"s": {"parcels": [written]}})


@exercise.rule("Other objects are refused")
def unknown_objects(to_content: Any, rng: Random) -> None:
    for value in (Connection(), {word(rng): [Connection()]}, {"opens": time(9, 30)}):
        attempt(f"The tool returned {show(value)}.", to_content, value).raised(TypeError)
