import string
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, Outcome, attempt, draw, require, show

from ._tools import easily_confused, of_every_kind, untouchable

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

_PORTABLE = string.ascii_letters + string.digits + "_-"
_OTHER_ASCII = sorted(set(string.printable) - set(_PORTABLE))
# The last three count as ASCII letters to a pattern that ignores case.
_NOT_ASCII = "öé٣²靴–\N{KELVIN SIGN}ſı"


def _new(registry_class: Any) -> Any:
    registry = attempt("We called Registry().", registry_class).returned()
    require(
        isinstance(registry, dict) and callable(getattr(registry, "tool", None)),
        f"Registry() gave {show(registry)}. It should be a dict with a method named tool.",
    )
    return registry


def _holds(registry: Any, expected: dict[str, Any]) -> bool:
    held = dict(registry)
    return held.keys() == expected.keys() and all(held[name] is expected[name] for name in held)


def _register(registry: Any, function: Any) -> Outcome:
    name = function.__name__
    length = f" ({len(name)} characters)" if len(name) > 60 else ""
    given = f"The registry held {show(list(registry))}. We decorated a function named {name!r}"
    return attempt(f"{given}{length}.", registry.tool, function)


def _must_accept(registry: Any, function: Any, advice: str = "") -> None:
    expected = {**registry, function.__name__: function}
    outcome = _register(registry, function)
    outcome.returned(advice or "That name is portable, and not taken.")
    require(
        _holds(registry, expected),
        f"{outcome.given}\nIt then held {show(dict(registry))}.\n"
        f"It should have gained that very function, under that name, and lost nothing.\n{advice}",
    )


def _must_refuse(registry: Any, function: Any, advice: str) -> None:
    before = dict(registry)
    outcome = _register(registry, function)
    outcome.raised(ValueError, advice)
    require(
        _holds(registry, before),
        f"{outcome.given}\nYou refused it, but the registry changed. Do you store before you test?",
    )


@exercise.rule("Registers the function under its own name")
def registers(registry_class: Any, rng: Random) -> None:
    registry, names = _new(registry_class), easily_confused(rng)
    for name in (*names, "x", "_", "-", "42", "2nd-pair", "class", "lambda", _PORTABLE):
        _must_accept(registry, untouchable(name))
    for function in of_every_kind(rng):
        _must_accept(registry, function)

    del registry[names[0]]
    _must_accept(registry, untouchable(names[0]), "That name was removed with del, so it is free.")
    registry["spare"] = function = untouchable(draw.tool_name(rng))
    _must_accept(registry, function, "It was there under the key 'spare', but its name was free.")
    registry.update({f"{names[0]}_in_{size}": function for size in range(150)})
    _must_accept(registry, untouchable(draw.tool_name(rng)), "A registry has no limit of size.")


@exercise.rule("Returns the same function")
def returns_function(registry_class: Any, rng: Random) -> None:
    registry = _new(registry_class)
    for function in of_every_kind(rng):
        outcome = _register(registry, function)
        require(
            outcome.returned() is function,
            f"{outcome.given}\nYou returned {show(outcome.value)}, which now takes its place.\n"
            "Does your method end by returning the function that it was given?",
        )


@exercise.rule("Refuses a name that is taken")
def duplicates(registry_class: Any, rng: Random) -> None:
    registry = _new(registry_class)
    functions = [*of_every_kind(rng), *map(untouchable, easily_confused(rng))]
    for function in functions:
        _register(registry, function).returned()
    for function in functions:
        _must_refuse(registry, untouchable(function.__name__), "Another function has that name.")
        _must_refuse(registry, function, "That same function is already registered.")

    assigned, updated = draw.tool_name(rng), draw.tool_name(rng)
    registry[assigned] = untouchable(assigned)
    _must_refuse(registry, untouchable(assigned), "That name was added with registry[name] = ...")
    registry.update({updated: untouchable(draw.tool_name(rng))})
    advice = "That key was added with registry.update, for a function of another name."
    _must_refuse(registry, untouchable(updated), advice)


@exercise.rule("Refuses a name that is not portable")
def unportable(registry_class: Any, rng: Random) -> None:
    advice = "The whole name must be 1 to 64 of a-z, A-Z, 0-9, _ and -."
    registry, name = _new(registry_class), draw.tool_name(rng)
    _must_refuse(registry, untouchable("<lambda>"), advice)
    _register(registry, untouchable(draw.tool_name(rng))).returned()
    names = ["größe", "", " ", f"{name}\n", f"\n{name}", f"{name} ", f" {name}", f".{name}"]
    names += [name.ljust(65, "s"), name.ljust(65, "_"), name.ljust(200, "s"), "<lambda>"]
    names += [name.replace("_", character) for character in (*_OTHER_ASCII, *_NOT_ASCII)]
    for each in names:
        _must_refuse(registry, untouchable(each), advice)


@exercise.rule("Registries are independent")
def independent(registry_class: Any, rng: Random) -> None:
    advice = "Do you keep the names anywhere but in self?"
    first = _new(registry_class)
    function, shared, later = (untouchable(draw.tool_name(rng)) for _ in range(3))
    for each in (function, shared):
        _register(first, each).returned()
    second = _new(registry_class)
    require(not second, f"A second, new registry already held {show(list(second))}.\n{advice}")
    namesake = untouchable(function.__name__)
    _must_accept(second, namesake, f"Only another registry has that name. {advice}")
    _must_accept(second, shared, f"Only another registry has that function. {advice}")
    require(
        _holds(first, {each.__name__: each for each in (function, shared)}),
        f"We used the same names in two registries, and the first lost a function.\n{advice}",
    )
    _must_accept(first, later, f"Another registry had been made since this one. {advice}")
    require(
        later.__name__ not in second,
        f"We added {later.__name__!r} to one registry, and another gained it too.\n{advice}",
    )
    _new(registry_class)
    _must_refuse(first, namesake, f"Another registry had been made since this one. {advice}")
