from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, Outcome, attempt, require, same, show, word

from ._tools import untouchable

exercise = Exercise(
    hints=[
        "Get the name, make your two tests, and only then store the function. `name in self` and "
        "`self[name] = ...` work as on any dict.",
        "Whatever a decorator returns takes the function's place, so end by returning it.",
        "The characters are [a-zA-Z0-9_-], and {1,64} sets the length. Use re.fullmatch. Both \\w "
        "and .isalnum() let in letters such as ö.",
    ],
    why="Both tests come before the one line that changes anything, so a refusal leaves no trace. "
    "The characters are spelt out because \\w takes letters of any alphabet, and it is fullmatch "
    "because even a pattern that ends in $ lets a final newline through.",
    finished=[agent.Registry.tool],
)


def _new(registry_class: Any) -> Any:
    registry = attempt("We called Registry().", registry_class).returned()
    require(
        isinstance(registry, dict) and callable(getattr(registry, "tool", None)),
        f"Registry() gave {show(registry)}. It should be a dict with a method named tool.",
    )
    return registry


def _register(registry: Any, function: Any) -> Outcome:
    name = function.__name__
    length = f" ({len(name)} characters)" if len(name) > 60 else ""
    given = f"The registry held {show(list(registry))}. We decorated a function named {name!r}"
    return attempt(f"{given}{length}.", registry.tool, function)


def _must_refuse(registry: Any, function: Any, advice: str) -> None:
    before = dict(registry)
    outcome = _register(registry, function)
    outcome.raised(ValueError, advice)
    require(
        same(dict(registry), before),
        f"{outcome.given}\nYou refused it, but the registry changed. Do you store before you test?",
    )


@exercise.rule("Registers the function under its own name")
def registers(registry_class: Any, rng: Random) -> None:
    registry, name, expected = _new(registry_class), word(rng), {}
    odd = ("x", "items", f"_{name}", f"2nd-{name}_09", word(rng) * 8)
    for each in (name, name.upper(), name[:-1], *odd):
        expected[each] = untouchable(each)
        outcome = _register(registry, expected[each])
        outcome.returned("That name is portable, and not taken.")
        require(
            same(dict(registry), expected),
            f"{outcome.given}\nIt then held {show(dict(registry))}.\n"
            "It should have gained that very function, under that name, and lost nothing.",
        )


@exercise.rule("Returns the same function")
def returns_function(registry_class: Any, rng: Random) -> None:
    function = untouchable(word(rng))
    outcome = _register(_new(registry_class), function)
    require(
        outcome.returned() is function,
        f"{outcome.given}\nYou returned {show(outcome.value)}, which now takes its place.\n"
        "Does your method end by returning the function that it was given?",
    )


@exercise.rule("Refuses a name that is taken")
def duplicates(registry_class: Any, rng: Random) -> None:
    registry, first, by_hand = _new(registry_class), untouchable(word(rng)), word(rng)
    _register(registry, first).returned()
    _must_refuse(registry, untouchable(first.__name__), "Another function has that name.")
    _must_refuse(registry, first, "That same function is already registered.")
    registry[by_hand] = untouchable(by_hand)
    _must_refuse(registry, untouchable(by_hand), "That name was added with registry[name] = ...")


@exercise.rule(
    "Refuses a name that is not portable",
    cases=["<lambda>", "?.?", "? ?", "?/?", "?[0]", "größe_?", "?٣", "?\n", "", "????????x"],
)
def unportable(registry_class: Any, rng: Random, pattern: str) -> None:
    advice = "The whole name must be 1 to 64 of a-z, A-Z, 0-9, _ and -."
    _must_refuse(_new(registry_class), untouchable(pattern.replace("?", word(rng))), advice)


@exercise.rule("Registries are independent")
def independent(registry_class: Any, rng: Random) -> None:
    first, function = _new(registry_class), untouchable(word(rng))
    _register(first, function).returned()
    second, advice = _new(registry_class), "Do you keep the names anywhere but in self?"
    require(not second, f"A second, new registry already held {show(list(second))}.\n{advice}")
    _register(second, untouchable(function.__name__)).returned(
        f"Only another registry has that name. {advice}"
    )
    require(
        first.get(function.__name__) is function,
        f"We used one name in two registries, and the first no longer had its function.\n{advice}",
    )
