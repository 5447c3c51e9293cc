from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, draw, require, same, show

from ._tools import easily_confused, of_every_kind, untouchable

exercise = Exercise(
    hints=[
        "Every function carries its name as a string, in function.__name__.",
        "Start with an empty dict inside your function. For each function in the list, use its "
        "name as the key and the function, with no brackets after it, as the value.",
    ],
    why="Taking the key from the function means that the two cannot disagree. There are no "
    "brackets after `function`, so nothing runs.",
)


def _built(build_registry: Any, functions: list[Any]) -> dict[str, Any]:
    given = f"The list was {show(functions)}."
    registry = attempt(given, build_registry, functions).returned()
    require(isinstance(registry, dict), f"{given}\nYou returned {show(registry)}, not a dict.")
    return registry  # type: ignore[no-any-return]


def _must_hold(registry: dict[str, Any], functions: list[Any], before: str = "") -> None:
    for function in functions:
        stored = registry.get(function.__name__)
        require(
            stored is function,
            f"{before}We looked up {function.__name__!r} in your registry, and got "
            f"{show(stored)}.\nIt should be the very function that was in the list.",
        )


@exercise.rule("Each function is under its own name")
def names(build_registry: Any, rng: Random) -> None:
    few = [draw.tool_name(rng) for _ in range(3)]
    unusual = ["<lambda>", "größe", "_and_".join(few * 3)]
    many = [f"{few[0]}_{number}" for number in range(150)]
    lists = [
        [untouchable(name) for name in each]
        for each in (few, few[:1], [], easily_confused(rng), unusual, many)
    ]
    for functions in (*lists, of_every_kind(rng)):
        wanted = [function.__name__ for function in functions]
        keys = list(_built(build_registry, functions))
        problems = [f"{show(name)} is missing." for name in wanted if name not in keys]
        problems += [f"No function is named {show(key)}." for key in keys if key not in wanted]
        require(
            not problems,
            f"The functions were named {show(wanted)}, and your keys were {show(keys)}.\n"
            f"{' '.join(problems[:2])}\n"
            "Is there one key for each function's __name__, and no other?",
        )


@exercise.rule("The values are the functions themselves")
def values(build_registry: Any, rng: Random) -> None:
    for functions in (of_every_kind(rng), [untouchable(name) for name in easily_confused(rng)]):
        _must_hold(_built(build_registry, list(functions)), functions)


@exercise.rule("Each registry is a new dict", cases=[1, 3, 0])
def new_dict(build_registry: Any, rng: Random, count: int) -> None:
    advice = "Is your dict made outside the function, or as a default argument, or kept for later?"
    functions = [untouchable(draw.tool_name(rng)) for _ in range(count)]
    namesakes = [untouchable(function.__name__) for function in functions]
    others = [untouchable(draw.tool_name(rng))]
    sent: list[Any] = []
    earlier: list[dict[str, Any]] = []
    for wanted in (functions, functions, namesakes, others, functions):
        sent[:] = wanted
        registry = _built(build_registry, sent)
        given = f"We built several registries, the last from {show(wanted)}."
        require(
            all(registry is not each for each in earlier),
            f"{given}\nIt was the very dict that you had returned before.\n{advice}",
        )
        require(
            same(set(registry), {function.__name__ for function in wanted}),
            f"{given} We had added 'charge_card' to each earlier one.\n"
            f"Its keys were {show(list(registry))}.\n{advice}",
        )
        _must_hold(registry, wanted, f"{given} An earlier one had the same names.\n")
        require(
            all("charge_card" in each for each in earlier),
            f"{given}\nThat changed an earlier one.\n{advice}",
        )
        registry["charge_card"] = untouchable("charge_card")
        earlier.append(registry)
