import inspect
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.shop import Shop

from ._tools import untouchable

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


def _given(function: Any) -> str:
    return f"The function was {function.__name__}{inspect.signature(function)}."


def _member(parameters_schema: Any, function: Any, key: str) -> tuple[Any, str]:
    """One member of the answer's schema, and the opening of a message about it."""
    given = _given(function)
    schema = attempt(given, parameters_schema, function).returned()
    require(isinstance(schema, dict), f"{given}\nYou returned {show(schema)}, not a dict.")
    require(key in schema, f"{given}\nYour schema, {show(schema)}, has no {key!r}.")
    return schema[key], f"{given}\nYour {key!r} was {show(schema[key])}."


@exercise.rule("It describes a closed object", cases=["order_id: str", ""])
def closed_object(parameters_schema: Any, rng: Random, parameters: str) -> None:
    for key, wanted in {"type": "object", "additionalProperties": False}.items():
        value, said = _member(parameters_schema, untouchable(word(rng), parameters), key)
        require(same(value, wanted), f"{said}\nIt should be {wanted!r}.")


@exercise.rule("Each parameter has a property")
def properties(parameters_schema: Any, rng: Random) -> None:
    kinds = {word(rng): kind for kind in rng.sample(list(_TYPES), len(_TYPES))}
    parameters = ", ".join(f"{name}: {kind}" for name, kind in kinds.items())
    samples = [
        (untouchable(word(rng), parameters), kinds),
        (
            untouchable(word(rng), "type: float = 1, *, gift: bool"),
            {"type": "float", "gift": "bool"},
        ),
        (Shop().search_tickets, {"query": "str", "limit": "int"}),
        (untouchable(word(rng)), {}),
    ]
    for function, expected in samples:
        found, said = _member(parameters_schema, function, "properties")
        require(
            isinstance(found, dict) and same(set(found), set(expected)),
            f"{said}\nIt should be a dict whose keys are {list(expected)}.",
        )
        for name, kind in expected.items():
            require(
                isinstance(found[name], dict) and same(found[name].get("type"), _TYPES[kind]),
                f"{said}\n{name} is annotated {kind}, so it needs {{'type': {_TYPES[kind]!r}}}.",
            )


@exercise.rule("Only parameters with no default are required")
def required(parameters_schema: Any, rng: Random) -> None:
    a, b, c = (word(rng) for _ in range(3))
    samples = {
        f"{a}: str, {b}: int, {c}: int = 5": [a, b],
        f"{a}: int = 0, {b}: str = '', {c}: bool = False": [],
        f"{a}: str, {b}: str = None": [a],
        f"{a}: int = 5, *, {b}: bool, {c}: float = 0.5": [b],
        "": [],
    }
    for parameters, expected in samples.items():
        found, said = _member(parameters_schema, untouchable(word(rng), parameters), "required")
        require(
            isinstance(found, list) and same(sorted(found, key=str), sorted(expected)),
            f"{said}\nIt should be the list {expected}.\n"
            "Only inspect.Parameter.empty means that there is no default.",
        )


@exercise.rule("Never guesses a type", cases=["", "=5", ": bytes", ": list[str]", ": set = None"])
def no_guesses(parameters_schema: Any, rng: Random, suffix: str) -> None:
    name = word(rng)
    function = untouchable(word(rng), f"order_id: str, {name}{suffix}")
    outcome = attempt(_given(function), parameters_schema, function)
    outcome.raised(TypeError, f"{name} has no annotation from the table.")
