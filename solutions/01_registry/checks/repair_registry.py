from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.shop import Shop
from dispatchlab.shop.shop import SUPPORT_TOOLS

exercise = Exercise(
    hints=[
        "There is one fault on each line of the dict. Compare each key with the table, and then "
        "each value with its key.",
        "Look for brackets that run something, a value copied from the line above, a missing "
        "letter, a shop that is not the one passed in, and a line that should not be there.",
    ],
    why="Correcting the lines one by one is fine. Taking each key from its function goes further: "
    "a misspelt key, or a key beside the wrong tool, can no longer be written. The list stays "
    "explicit, so that a new method of the shop does not become a tool by accident.",
    finished=[vars(Shop)["tools"].fget],
)


def _built(support_registry: Any, shop: Shop) -> dict[str, Any]:
    registry = attempt("We called support_registry(shop).", support_registry, shop).returned()
    require(isinstance(registry, dict), f"You returned {show(registry)}, which is not a dict.")
    return dict(registry)


def _arguments(name: str, rng: Random) -> dict[str, object]:
    if name == "search_tickets":
        return {"query": rng.choice(["refund", "the"]), "limit": rng.randint(1, 2)}
    if name == "create_refund_draft":
        return {"ticket_id": "T-101", "amount_cents": rng.randint(1, 9999), "reason": word(rng)}
    return {"order_id": rng.choice(["1043", "1044"])}


@exercise.rule("Building it runs nothing")
def runs_nothing(support_registry: Any, rng: Random) -> None:
    shop = Shop()
    _built(support_registry, shop)
    ran = ", ".join(use.tool for use in shop.attempts)
    require(
        not ran,
        f"We only built the registry, and the shop has already run {ran}.\n"
        "Does the dict hold a function, or the result of calling it?",
    )


@exercise.rule("It holds exactly the four names")
def four_names(support_registry: Any, rng: Random) -> None:
    registry = _built(support_registry, Shop())
    problems = [
        f"{name!r} is missing, so the model cannot use that tool."
        for name in SUPPORT_TOOLS
        if name not in registry
    ]
    problems += [
        f"{show(key)} is not in the table." for key in registry if key not in SUPPORT_TOOLS
    ]
    require(not problems, "\n".join([f"Your keys were {show(list(registry))}.", *problems]))


@exercise.rule("Each name leads to the tool of that name", cases=SUPPORT_TOOLS)
def right_tool(support_registry: Any, rng: Random, name: str) -> None:
    registry, arguments = _built(support_registry, Shop()), _arguments(name, rng)
    tool = registry.get(name)
    require(callable(tool), f"We looked up {name!r}, and got {show(tool)}, which cannot be called.")
    outcome = attempt(f"We ran your {name!r} with {arguments}.", registry[name], **arguments)
    outcome.equals(getattr(Shop(), name)(**arguments), "Which function stands beside that key?")


@exercise.rule("Every tool works on the shop that was passed in", cases=SUPPORT_TOOLS)
def right_shop(support_registry: Any, rng: Random, name: str) -> None:
    shops = [Shop(), Shop()]
    registries = [_built(support_registry, shop) for shop in shops]
    for shop, registry in zip(shops, registries, strict=True):
        if not callable(registry.get(name)):
            continue  # An earlier rule reports this.
        shop.attempts.clear()
        arguments = _arguments(name, rng)
        given = f"We built a registry for each of two shops, and ran {name!r} with {arguments}."
        attempt(given, registry[name], **arguments).returned()
        require(
            same([use.arguments for use in shop.attempts], [arguments]),
            f"{given}\nIts own shop should have seen that one call, and saw "
            f"{show([use.arguments for use in shop.attempts])}.\n"
            "Which shop does the tool belong to? Shop() makes a new one.",
        )
