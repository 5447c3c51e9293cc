import copy
from random import Random
from typing import Any, NamedTuple

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.transcript import JsonObject

exercise = Exercise(
    hints=[
        "Each property, and an array's items, is a schema in its own right. So make_strict can "
        "call itself on it, and need only deal with one level.",
        "Start from a copy, dict(schema). For an array, replace its 'items'. For an object, "
        "build a new 'properties'. Anything else is finished already.",
        "Make a property strict first, and wrap it in anyOf second. Decide what to wrap from the "
        "original's schema.get('required', []), not from the list that you are writing.",
    ],
    why="Each call copies one level and replaces what is under it, so the original is never "
    "written to. It goes down only through `properties` and `items`: a walk over every dict "
    "would mistake a property that is named 'type' or 'items' for the keyword.",
    finished=[agent.strict_schema],
)

_NULL = {"type": "null"}


class _Pair(NamedTuple):
    """A schema, and what it should become."""

    loose: JsonObject
    strict: JsonObject


def _leaf(rng: Random, **keywords: object) -> _Pair:
    schema = {"type": rng.choice(["string", "integer", "boolean"]), **keywords}
    return _Pair(schema, schema)


def _array(items: _Pair, **keywords: object) -> _Pair:
    return _Pair(*({"type": "array", "items": side, **keywords} for side in items))


def _object(needed: dict[str, _Pair], optional: dict[str, _Pair], **keywords: object) -> _Pair:
    base, both = {"type": "object", **keywords}, optional | needed
    loose = {**base, "properties": {name: pair.loose for name, pair in both.items()}}
    properties = {name: {"anyOf": [pair.strict, _NULL]} for name, pair in optional.items()}
    properties |= {name: pair.strict for name, pair in needed.items()}
    return _Pair(
        loose | ({"required": list(needed)} if needed else {}),
        {**base, "properties": properties, "required": list(both), "additionalProperties": False},
    )


def _compare(got: Any, expected: Any, path: str, given: str) -> None:
    found = f"{given}\nYour {path} is {show(got)}"
    if isinstance(expected, dict) and isinstance(got, dict):
        for key in expected:
            require(key in got, f"{found}.\nIt lacks {key!r}: {show(expected[key])}.")
            _compare(got[key], expected[key], f"{path}[{key!r}]", given)
        extra = [key for key in got if key not in expected]
        require(not extra, f"{found}.\nIt should not have {show(extra)}.")
    elif path.endswith("['anyOf']") and isinstance(got, list) and len(got) == 2:
        null = 0 if same(got[0], _NULL) else 1
        _compare(got[null], _NULL, f"{path}[{null}]", given)
        _compare(got[1 - null], expected[0], f"{path}[{1 - null}]", given)
    else:
        if path.endswith("['required']") and isinstance(got, list):
            got, expected = sorted(got, key=repr), sorted(expected, key=repr)
        require(same(got, expected), f"{found}, and should be {show(expected)}.")


def _converts(make_strict: Any, pair: _Pair) -> JsonObject:
    given, schema = f"The schema was {pair.loose}.", copy.deepcopy(pair.loose)
    _compare(attempt(given, make_strict, schema).returned(), pair.strict, "result", given)
    return schema


@exercise.rule("Every object is closed")
def closed(make_strict: Any, rng: Random) -> None:
    _converts(make_strict, _object({word(rng): _leaf(rng)}, {}))
    _converts(make_strict, _object({word(rng): _leaf(rng)}, {}, additionalProperties=False))


@exercise.rule("Every property is required")
def required(make_strict: Any, rng: Random) -> None:
    _converts(make_strict, _object({}, {word(rng): _leaf(rng), word(rng): _leaf(rng)}))
    _converts(make_strict, _object({}, {word(rng): _leaf(rng)}, required=[]))
    _converts(make_strict, _object({}, {}))


@exercise.rule("Optional becomes nullable")
def nullable(make_strict: Any, rng: Random) -> None:
    optional = {word(rng): _leaf(rng), word(rng): _array(_leaf(rng))}
    _converts(make_strict, _object({word(rng): _leaf(rng)}, optional))


@exercise.rule("Nested objects are strict too")
def nested(make_strict: Any, rng: Random) -> None:
    inner = _object({word(rng): _leaf(rng)}, {word(rng): _leaf(rng)})
    for pair in (inner, _array(inner), _array(_array(_object({}, {word(rng): inner})))):
        _converts(make_strict, _object({word(rng): pair}, {}))
        _converts(make_strict, _object({}, {word(rng): pair}))


@exercise.rule("Free-form keys are refused", cases=[True, {"type": "integer"}, {}])
def free_form(make_strict: Any, rng: Random, extra: object) -> None:
    free = _object({}, {}, additionalProperties=extra)
    for pair in (free, _object({word(rng): free}, {}), _object({}, {word(rng): _array(free)})):
        outcome = attempt(f"The schema was {pair.loose}.", make_strict, copy.deepcopy(pair.loose))
        outcome.raised(ValueError, "Only False, or no 'additionalProperties' at all, will do.")


@exercise.rule("Nothing else changes")
def rest_is_kept(make_strict: Any, rng: Random) -> None:
    size = _leaf(rng, type="integer", minimum=rng.randint(1, 9), description=word(rng))
    kind = _leaf(rng, type="string", enum=[word(rng), word(rng)])
    line = _object({"type": kind}, {"properties": size}, description=word(rng))
    pair = _object({"items": _array(line, minItems=1)}, {word(rng): kind}, title=word(rng))
    afterwards = _converts(make_strict, pair)
    require(
        same(afterwards, pair.loose),
        f"The schema was {pair.loose}.\nYou changed that original to {afterwards}.\n"
        "dict(schema) copies only the top level. Do you write to a dict or a list inside it?",
    )
