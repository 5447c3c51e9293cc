from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, same, show, word

from ._tools import untouchable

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
    registry = attempt(given, build_registry, list(functions)).returned()
    require(isinstance(registry, dict), f"{given}\nYou returned {show(registry)}, not a dict.")
    return registry  # type: ignore[no-any-return]


@exercise.rule("Each function is under its own name", cases=[3, 1, 0])
def names(build_registry: Any, rng: Random, count: int) -> None:
    wanted = [f"{word(rng)}_{word(rng).title()}" for _ in range(count)]
    if count > 1:
        wanted[-1] = f"_{wanted[-1]}"
    registry = _built(build_registry, [untouchable(name) for name in wanted])
    require(
        same(set(registry), set(wanted)),
        f"The functions were named {wanted}, and your keys were {show(list(registry))}.\n"
        "Is there one key for each function's __name__, and no other?",
    )


@exercise.rule("The values are the functions themselves")
def values(build_registry: Any, rng: Random) -> None:
    functions = [untouchable(word(rng)) for _ in range(3)]
    registry = _built(build_registry, functions)
    for function in functions:
        stored = registry.get(function.__name__)
        require(
            stored is function,
            f"We looked up {function.__name__!r} in your registry, and got {show(stored)}.\n"
            "It should be the very function that was in the list.",
        )


@exercise.rule("Each registry is a new dict")
def new_dict(build_registry: Any, rng: Random) -> None:
    earlier = untouchable(word(rng))
    first = _built(build_registry, [earlier])
    second = _built(build_registry, [untouchable(word(rng))])
    require(
        first is not second and earlier.__name__ not in second,
        "We built two registries, and the second was the first again, or held its function.\n"
        "Is your dict made outside the function, or as a default argument?",
    )
