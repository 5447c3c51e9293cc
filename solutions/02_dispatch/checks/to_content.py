import json
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, draw, require, same, show, word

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


@dataclass
class Shelf:
    _sizes: list[int]
    note: str | None = field(default=None, repr=False)


class Timestamp(datetime):
    """A kind of datetime, as a database driver may return."""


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


@exercise.rule("A string stays as it is")
def strings(to_content: Any, rng: Random) -> None:
    for text in (word(rng), "", " ", '{"ok":true}', draw.awkward_text(rng)):
        attempt(f"The tool returned the string {show(text)}.", to_content, text).equals(text)


@exercise.rule("Anything else becomes JSON", tries=12)
def as_json(to_content: Any, rng: Random) -> None:
    record = draw.json_object(rng)
    for value in (record, [record, draw.json_value(rng), record], draw.number(rng)):
        _reads_as(to_content, value, value)
    # Python takes 1, 1.0 and True for the same key, which a cache must not.
    plain: list[object] = [[], {}, None, False, 0, True, 1, 1.0, (42, 41), {42: 1}]
    for other in (*plain, [draw.awkward_text(rng)] * 2):
        _reads_as(to_content, other, json.loads(json.dumps(other)))


@exercise.rule("Dates are written in ISO form")
def dates(to_content: Any, rng: Random) -> None:
    midnight = datetime(2026, 3, 3) + timedelta(days=rng.randint(1, 99))
    moment = midnight + timedelta(seconds=rng.randint(1, 80_000), microseconds=1234)
    zoned = [moment.replace(tzinfo=zone) for zone in (UTC, timezone(timedelta(hours=2)))]
    for when in (moment, moment.date(), midnight, *zoned, Timestamp(2026, 3, 6, 9, 30)):
        written = when.isoformat()
        _reads_as(to_content, {"at": when}, {"at": written})
        _reads_as(to_content, [{"log": [(when,)]}], [{"log": [[written]]}])
        _reads_as(to_content, when, written)


@exercise.rule("A dataclass becomes an object", tries=6)
def records(to_content: Any, rng: Random) -> None:
    code, day = draw.text(rng), date(2026, 3, rng.randint(1, 28))
    written = {"code": code, "sent": day.isoformat()}
    _reads_as(to_content, Parcel(code, None), {"code": code, "sent": None})
    _reads_as(to_content, [Parcel(code, day)] * 2, [written, written])
    _reads_as(to_content, {"s": Shipment([Parcel(code, day)])}, {"s": {"parcels": [written]}})
    _reads_as(to_content, Shelf([42, 41, 42]), {"_sizes": [42, 41, 42], "note": None})


@exercise.rule("Other objects are refused")
def unknown_objects(to_content: Any, rng: Random) -> None:
    others = (Connection(), time(9, 30), {41, 42}, b"boot", Decimal("1.50"), timedelta(1), len)
    for other in others:
        for value in (other, {word(rng): [other]}, Parcel("P-1", other)):
            attempt(f"The tool returned {show(value)}.", to_content, value).raised(TypeError)
