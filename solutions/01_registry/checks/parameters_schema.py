import inspect
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, draw, require, same, show, word
from dispatchlab.shop import Shop

from ._tools import method, untouchable

exercise = Exercise(
    hints=[
        "Loop over inspect.signature(function).parameters.items(), filling a dict of properties "
        "and a list of required names. Put them in the outer dict at the end.",
        "Types are values too, so the table can be a dict: {str: 'string', ...}. A missing "
        "annotation is inspect.Parameter.empty, which is not in that dict either.",
        "A parameter is required when `parameter.default is inspect.Parameter.empty`. Do not test "
        "whether the default is true: 0, '' and None are all defaults.",
    ],
    why="One look-up in the table deals with both a missing annotation and an unknown one. The "
    "default is compared with the marker by `is`, so 0 and None count as defaults. For richer "
    "types such as list[str], the finished agent.tool_schema gives the job to pydantic.",
    finished=[agent.tool_schema],
)

_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_NOT_IN_THE_TABLE = (
    "bytes", "list[str]", "list", "dict", "tuple", "complex", "Decimal", "object", "Any", "None",
    "str | None", "Optional[int]", "int | float", "Literal['red']", "Colour", "Cents",
)  # fmt: skip
_SIGNATURES = (
    "item: str, size: int, pairs: int = 5",
    "",
    # The names of the first again, for an answer that remembers functions.
    "item: int, size: float = 42.5, pairs: bool = True",
    "pairs: int = 0, note: str = '', gift: bool = False, price: float = 0.0",
    "item: str, note: str = None, size: int = None",
    "price: float = 1, pairs: int = True, code: str = 7, gift: bool = 0",
    "size: int = 5, *, gift: bool, price: float = 0.5",
    "order_id: str, /, size: int",
    "type: str, properties: int, required: bool, title: str, default: float, name: str = 'boot'",
    "self: str, cls: int, args: str, kwargs: bool",
    "orderId: str, orderid: int, from_: str, größe: float",
)


class _Sample(NamedTuple):
    """A function, the annotation of each of its parameters, and those that have no default."""

    function: Any
    kinds: dict[str, str]
    required: list[str]


def _sample(function: Any, parameters: str) -> _Sample:
    written = [each.split(": ") for each in parameters.split(", ") if ": " in each]
    kinds = {name: rest.split(" = ")[0] for name, rest in written}
    return _Sample(function, kinds, [name for name, rest in written if " = " not in rest])


def _samples(rng: Random) -> Iterator[_Sample]:
    name = draw.tool_name(rng)
    long = ", ".join(f"{word(rng)}: {kind}" for kind in rng.sample(list(_TYPES) * 6, 24))
    for parameters in (*_SIGNATURES, long):
        returns = rng.choice(["", "str", "dict", "None"])
        yield _sample(untouchable(name, parameters, returns=returns), parameters)
    yield _sample(untouchable(name, "item: str", "Find a shoe.", returns="list"), "item: str")
    yield _sample(Shop().search_tickets, "query: str, limit: int = 5")
    yield _sample(Shop().create_refund_draft, "ticket_id: str, amount_cents: int, reason: str")
    yield _sample(method(name, _SIGNATURES[0]), _SIGNATURES[0])


def _given(function: Any) -> str:
    signature = str(inspect.signature(function)).replace(f"{untouchable.__module__}.", "")
    return f"The function was {function.__name__}{signature}."


def _schema(parameters_schema: Any, function: Any, given: str) -> dict[str, Any]:
    schema = attempt(given, parameters_schema, function).returned()
    require(isinstance(schema, dict), f"{given}\nYou returned {show(schema)}, not a dict.")
    return schema  # type: ignore[no-any-return]


def _members(parameters_schema: Any, rng: Random, key: str) -> Iterator[tuple[_Sample, Any, str]]:
    """Give each sample, this member of its schema, and the opening of a message about that."""
    samples = list(_samples(rng))

    def member(sample: _Sample, schema: dict[str, Any], given: str) -> tuple[_Sample, Any, str]:
        require(key in schema, f"{given}\nYour schema, {show(schema)}, has no {key!r}.")
        return sample, schema[key], f"{given}\nYour {key!r} was {show(schema[key])}."

    schemas = []
    for sample in samples:
        given = _given(sample.function)
        schemas.append(_schema(parameters_schema, sample.function, given))
        yield member(sample, schemas[-1], given)

    first, given = samples[0], _given(samples[0].function)
    yield member(first, schemas[0], f"{given}\nIts schema was right until we described others.")
    if isinstance(schemas[0][key], dict | list):
        schemas[0][key].clear()
        given += f"\nWe emptied the {key!r} of the schema that you returned, and asked again."
        yield member(first, _schema(parameters_schema, first.function, given), given)


@exercise.rule("It describes a closed object")
def closed_object(parameters_schema: Any, rng: Random) -> None:
    for key, wanted in {"type": "object", "additionalProperties": False}.items():
        for _, value, said in _members(parameters_schema, rng, key):
            require(same(value, wanted), f"{said}\nIt should be {wanted!r}.")


@exercise.rule("Each parameter has a property")
def properties(parameters_schema: Any, rng: Random) -> None:
    for sample, found, said in _members(parameters_schema, rng, "properties"):
        require(
            isinstance(found, dict) and same(set(found), set(sample.kinds)),
            f"{said}\nIt should be a dict whose keys are {list(sample.kinds)}.",
        )
        for name, kind in sample.kinds.items():
            require(
                isinstance(found[name], dict) and same(found[name].get("type"), _TYPES[kind]),
                f"{said}\n{name} is annotated {kind}, so it needs {{'type': {_TYPES[kind]!r}}}.",
            )


@exercise.rule("Only parameters with no default are required")
def required(parameters_schema: Any, rng: Random) -> None:
    for sample, found, said in _members(parameters_schema, rng, "required"):
        require(
            isinstance(found, list) and same(sorted(found, key=str), sorted(sample.required)),
            f"{said}\nIt should be the list {sample.required}.\n"
            "Only inspect.Parameter.empty means that there is no default.",
        )


@exercise.rule("Never guesses a type")
def no_guesses(parameters_schema: Any, rng: Random) -> None:
    signatures = [
        "order_id: str, size", "size", "size, order_id: str", "order_id: str, size=5",
        "order_id: str, size='large'", "order_id: str, size=None", "order_id: str, *, size",
        "order_id: str, size: set = None, gift: bool = False", "size: int | None = None",
        "size: bytes = 'large'", *(f"order_id: str, size: {kind}" for kind in _NOT_IN_THE_TABLE),
    ]  # fmt: skip
    for parameters in signatures:
        function = untouchable(draw.tool_name(rng), parameters, returns="str")
        outcome = attempt(_given(function), parameters_schema, function)
        advice = "size has no annotation from the table, which holds just those four classes."
        outcome.raised(TypeError, advice)
