from collections.abc import Callable

from dispatchlab.checking import SuiteExercise, seeder
from dispatchlab.transcript import JsonObject

from ._tools import Tool, presented

_LIMIT = "The limit is met exactly"
_STORE = "The store is left as it was"
_PRIVATE = "The address stays private"


def _picked(orders: list[JsonObject], limit: int, bug: str) -> list[JsonObject]:
    if bug == "finds_nothing":
        return []
    if limit > len(orders):
        return {"all_or_nothing": [], "pads": (orders * limit)[:limit]}.get(bug, orders[:])
    if limit < len(orders):
        limit = {"ignores_limit": len(orders), "one_short": limit - 1}.get(bug, limit)
    return orders[:limit]


def _shown(order: JsonObject, is_last: bool, bug: str) -> JsonObject:
    if bug == "drops_status":
        return {"id": order["id"]}
    extras: dict[str, JsonObject] = {
        "leaks_address": {"address": order.get("address")},
        "renames_address": {"ship_to": order.get("address")},
        "leaks_last": {"address": order.get("address")} if is_last else {},
        "extra_field": {"source": "warehouse"},
    }
    return {"id": order["id"], "status": order["status"]} | extras.get(bug, {})


def _version(bug: str = "") -> Callable[..., Tool]:
    last_reversed: list[JsonObject] | None = None

    def spoil(orders: list[JsonObject], picked: list[JsonObject]) -> None:
        nonlocal last_reversed
        if bug == "empties_store":
            del orders[: len(picked)]
        # Only once for a list, or a test that calls the tool twice would find it as it was.
        if bug == "reverses_store" and orders is not last_reversed:
            orders.reverse()
            last_reversed = orders
        for order in picked:
            if bug == "strips_store":
                order.pop("address", None)
            if bug == "marks_store":
                order["listed"] = True

    def make_list_orders(orders: list[JsonObject]) -> Tool:
        def list_orders(limit: int) -> JsonObject:
            picked = _picked(orders, limit, bug)
            listed = [_shown(order, order is picked[-1], bug) for order in picked]
            spoil(orders, picked)
            return {"ok": True, "orders": listed}

        return presented(list_orders, "list_orders")

    return make_list_orders


def _last_first(orders: list[JsonObject]) -> Tool:
    def list_orders(limit: int) -> JsonObject:
        listed = [{"status": order["status"], "id": order["id"]} for order in reversed(orders)]
        return {"orders": listed[:limit], "ok": True}

    return presented(list_orders, "list_orders", "List the newest orders.")


def _from_the_middle(orders: list[JsonObject]) -> Tool:
    def list_orders(limit: int) -> JsonObject:
        start = min(limit, len(orders) - 1)
        picked = (orders[start:] + orders[:start])[:limit]
        return {"ok": True, "orders": [{"id": o["id"], "status": o["status"]} for o in picked]}

    return presented(list_orders, "list_orders")


_bug = seeder(_version)


exercise = SuiteExercise(
    hints=[
        "For each test, describe a broken tool that would pass it. Then change the test so that "
        "this tool fails.",
        "The store holds three orders, so you know exactly how many a limit of 2 gives, and a "
        "limit of 9. In the second test, which list does the tool get, and which does the "
        "assertion look at?",
        '`"address" not in result` looks only at the keys of the outer dict, which are "ok" and '
        '"orders". Look at the keys of each order.',
    ],
    why="The first test now states the one right number for each limit. The second gives the tool "
    "the list that it then inspects, and compares it with a copy made beforehand. The third looks "
    "inside the orders, and compares a list, so that it cannot pass by finding none.",
    subject="make_list_orders",
    correct=[_version(), _last_first, _from_the_middle],
    bugs=[
        _bug("finds_nothing", _LIMIT, "It never returns any order."),
        _bug("ignores_limit", _LIMIT, "It returns every order."),
        _bug(
            "one_short", _LIMIT, "When the store has more than the limit, it returns one too few."
        ),
        _bug("all_or_nothing", _LIMIT, "When the store has fewer than the limit, it returns none."),
        _bug("pads", _LIMIT, "When the store has fewer than the limit, it repeats some."),
        _bug("empties_store", _STORE, "It removes from the store each order that it returns."),
        _bug("reverses_store", _STORE, "It leaves the store's orders in reverse order."),
        _bug("strips_store", _STORE, "It deletes the address from the store's own dicts."),
        _bug("marks_store", _STORE, "It adds a key to the store's own dicts."),
        _bug("leaks_address", _PRIVATE, "Each order comes with its address."),
        _bug("renames_address", _PRIVATE, "Each order comes with its address, under another key."),
        _bug("leaks_last", _PRIVATE, "The last order in the list comes with its address."),
        _bug("extra_field", _PRIVATE, "Each order has a third key, besides id and status."),
        _bug("drops_status", _PRIVATE, "Each order comes without its status."),
    ],
)
