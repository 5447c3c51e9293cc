from collections.abc import Callable
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, Outcome, attempt, require, same, show, word

exercise = Exercise(
    hints=[
        "inspect.signature(tool).parameters maps each name to a parameter. Its .annotation is the "
        "type, or inspect.Parameter.empty if there is none.",
        "isinstance(True, int) is True in Python. `type(value) is int` is the stricter question.",
        "Loop over the arguments, not the parameters. Work out the types that each one allows: "
        "(int, float) for float, and otherwise only the annotation.",
    ],
    why="Parsed JSON only ever holds the exact built-in types, so `type(value)` is safe here, and "
    "it keeps True out of an int with no special case. Looping over the arguments gives their "
    "order and skips the parameters that were left out.",
    finished=[agent.validate_arguments],
)

_KINDS = (str, int, float, bool, list, dict)
_NEAR_MISSES: dict[type, list[object]] = {
    str: [],
    int: ["5", 5.0],
    list: ["[1]"],
    bool: [0, "true"],
}


def _sample(kind: type, rng: Random) -> object:
    values = [word(rng), rng.randint(2, 99), rng.randint(1, 9) + 0.5, True, [1], {"a": 1}]
    return values[_KINDS.index(kind)]


def _tool(parameters: list[str]) -> Callable[..., object]:
    def ran() -> None:
        require(False, "You called the tool. Only look at its signature.")

    namespace: dict[str, Any] = {"ran": ran}
    exec(f"def tool({', '.join(parameters)}) -> dict: ran()", namespace)
    tool: Callable[..., object] = namespace["tool"]
    return tool


def _try(wrong_types: Any, parameters: list[str], arguments: dict[str, Any]) -> Outcome:
    given = f"The tool takes ({', '.join(parameters)}), and the arguments were {arguments!r}."
    sent = dict(arguments)
    outcome = attempt(given, wrong_types, _tool(parameters), sent)
    require(same(sent, arguments), f"{given}\nYou changed them to {show(sent)}.")
    return outcome


@exercise.rule("Values that fit are not listed", cases=_KINDS)
def fitting(wrong_types: Any, rng: Random, kind: type) -> None:
    name = word(rng)
    for value in (_sample(kind, rng), kind()):
        _try(wrong_types, [f"{name}: {kind.__name__}"], {name: value}).equals([])


@exercise.rule("Every misfit is listed, in order", cases=_KINDS)
def misfits(wrong_types: Any, rng: Random, kind: type) -> None:
    others = [k for k in _KINDS if k not in (kind, bool) and (kind, k) != (float, int)]
    values = [*(_sample(other, rng) for other in others), None]
    values += _NEAR_MISSES.get(kind, [""])
    names = sorted((word(rng) for _ in values), reverse=True)
    parameters = [f"{name}: {kind.__name__}" for name in ["fine", *reversed(names)]]
    arguments = {"fine": _sample(kind, rng), **dict(zip(names, values, strict=True))}
    _try(wrong_types, parameters, arguments).equals(names)
    _try(wrong_types, [f"{names[0]}: {kind.__name__} = None"], {names[0]: None}).equals(names[:1])


@exercise.rule("A bool is not a number", cases=["int", "float", "str"])
def bools(wrong_types: Any, rng: Random, kind: str) -> None:
    name = word(rng)
    for value in (True, False):
        _try(wrong_types, [f"{name}: {kind}"], {name: value}).equals([name])


@exercise.rule("An int will do for a float")
def int_for_float(wrong_types: Any, rng: Random) -> None:
    name = word(rng)
    _try(wrong_types, [f"{name}: float"], {name: rng.randint(2, 99)}).equals([])


@exercise.rule("Only what is annotated and given is judged")
def unjudged(wrong_types: Any, rng: Random) -> None:
    plain, absent = word(rng), word(rng)
    for value in (word(rng), None, [1]):
        _try(wrong_types, [plain, f"{absent}: int = 5"], {plain: value}).equals([])
