from dataclasses import replace
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, draw, require, same, show
from dispatchlab.shop import Shop
from dispatchlab.shop.shop import SLOW_ORDER, SUPPORT_TOOLS
from dispatchlab.transcript import active_transcript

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
    return registry  # type: ignore[no-any-return]


def _calls(name: str, rng: Random) -> list[dict[str, object]]:
    """Give the arguments of several calls. The first is plain, and it comes again at the end."""
    calls: list[dict[str, object]]
    if name == "search_tickets":
        calls = [{"query": "e"}, {"query": "refund", "limit": rng.randint(1, 2)}]
        calls += [{"limit": 20, "query": "e"}, {"query": "e", "limit": 0}, {"query": " sole  "}]
    elif name == "create_refund_draft":
        plain = {"ticket_id": "T-101", "amount_cents": rng.randint(1, 9999), "reason": "Too small."}
        calls = [plain, plain | {"ticket_id": "T-103", "reason": draw.text(rng)}]
        calls += [plain | {"amount_cents": amount} for amount in (25_000, 0)]
    else:
        orders = (rng.choice(["1043", "1044"]), "1042", "4000", " a-007", SLOW_ORDER)
        calls = [{"order_id": order} for order in orders]
    return [*calls, calls[0]]


def _shop_that_sells(item: str) -> Shop:
    """Make a shop whose orders and tickets tell it from any other."""
    shop = Shop()
    _restock(shop, item)
    return shop


def _restock(shop: Shop, item: str) -> None:
    for order in shop.orders.values():
        order.item = item
    for key in ("T-101", "T-107", "T-108"):
        shop.tickets[key] = replace(shop.tickets["T-101"], id=key, subject=f"Refund for {item}")


@exercise.rule("Building it runs nothing")
def runs_nothing(support_registry: Any, rng: Random) -> None:
    shop = Shop()
    _built(support_registry, shop)
    ran = ", ".join(use.tool for use in shop.attempts)
    advice = "Does the dict hold a function, or the result of calling it?"
    require(not ran, f"We only built the registry, and the shop has already run {ran}.\n{advice}")
    require(
        not shop.changes and all(step.kind != "return" for step in active_transcript().steps),
        f"We only built the registry, and a tool of some shop has already run.\n{advice}",
    )


@exercise.rule("It holds exactly the four names")
def four_names(support_registry: Any, rng: Random) -> None:
    for shop in (Shop(), Shop("south", can_write=False)):
        registry = _built(support_registry, shop)
        problems = [
            f"{name!r} is missing, so the model cannot use that tool."
            for name in SUPPORT_TOOLS
            if name not in registry
        ]
        problems += [
            f"{show(key)} is not in the table." for key in registry if key not in SUPPORT_TOOLS
        ]
        require(not problems, "\n".join([f"Your keys were {show(list(registry))}.", *problems]))
        found = attempt("We looked up 'charge_card'.", lambda r: r["charge_card"], registry)
        require(
            not callable(found.value),
            f"'charge_card' is not among your keys, but looking it up gave {show(found.value)}.",
        )


@exercise.rule("Each name leads to the tool of that name", cases=SUPPORT_TOOLS)
def right_tool(support_registry: Any, rng: Random, name: str) -> None:
    tool, twin = _built(support_registry, Shop()).get(name), Shop()
    require(callable(tool), f"We looked up {name!r}, and got {show(tool)}, which cannot be called.")
    for arguments in _calls(name, rng):
        _must_match(tool, twin, name, arguments, "", "Which function stands beside that key?")


@exercise.rule("Every tool works on the shop that was passed in", cases=SUPPORT_TOOLS)
def right_shop(support_registry: Any, rng: Random, name: str) -> None:
    advice = "Which shop does the tool belong to? Shop() makes a new one."
    items = ["Rain Boot", "City Loafer"]
    shops = [_shop_that_sells(item) for item in items]
    registries = [_built(support_registry, shop) for shop in shops]
    for item, shop, registry in zip(items, shops, registries, strict=True):
        if not callable(registry.get(name)):
            continue  # An earlier rule reports this.
        twin, (plain, *others) = _shop_that_sells(item), _calls(name, rng)
        before = f"We built a registry for each of two shops. This one sells only the {item}.\n"
        for arguments in (plain, *others[:2]):
            _must_match(registry[name], twin, name, arguments, before, advice)
        for each in (shop, twin):
            _restock(each, "Trail Runner")
        before = "We built the registry, and then its shop changed to selling the Trail Runner.\n"
        _must_match(registry[name], twin, name, plain, before, advice)
        require(
            same(shop.changes, twin.changes) and shop.drafts == twin.drafts,
            f"We built a registry for each of two shops, and ran {name!r} a few times.\n"
            f"Its own shop's changes were {show(shop.changes)}, with the drafts "
            f"{show(shop.drafts)}.\nThey should be {show(twin.changes)}, with the drafts "
            f"{show(twin.drafts)}.\n{advice}",
        )


def _must_match(
    tool: Any, twin: Shop, name: str, arguments: dict[str, object], before: str, advice: str
) -> None:
    """Hold a tool against the one of that name in `twin`, a shop with the same history."""
    given = f"{before}We ran your {name!r} with {show(arguments)}."
    # The method of the class is not logged, so replay() shows only the answer's calls.
    expected = attempt(given, getattr(Shop, name), twin, **arguments)
    outcome = attempt(given, tool, **arguments)
    if expected.error is None:
        outcome.equals(expected.value, advice)
    else:
        outcome.raised(type(expected.error), advice)
