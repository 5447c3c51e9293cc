from collections.abc import Callable

from dispatchlab.checking import SuiteExercise, seeder
from dispatchlab.transcript import JsonObject

from ._tools import Tool, presented


def _version(bug: str = "") -> Callable[..., Tool]:
    def make_list_orders(orders: list[JsonObject]) -> Tool:
        def list_orders(limit: int) -> JsonObject:
            count = {"finds_nothing": 0, "ignores_limit": len(orders)}.get(bug, limit)
            if bug == "all_or_nothing" and limit > len(orders):
                count = 0
            fields = ["id", "status", "address"] if bug == "leaks_address" else ["id", "status"]
            listed = [{field: order.get(field) for field in fields} for order in orders[:count]]
            if bug == "renames_address":
                for shown, order in zip(listed, orders, strict=False):
                    shown["ship_to"] = order.get("address")
            if bug == "empties_store":
                del orders[:count]
            return {"ok": True, "orders": listed}

        return presented(list_orders, "list_orders", None)

    return make_list_orders


def _last_first(orders: list[JsonObject]) -> Tool:
    def list_orders(limit: int) -> JsonObject:
        listed = [{"status": order["status"], "id": order["id"]} for order in reversed(orders)]
        return {"orders": listed[:limit], "ok": True}

    return presented(list_orders, "list_orders", None)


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
    correct=[_version(), _last_first],
    bugs=[
        _bug("finds_nothing", "The limit is met exactly", "It never returns any order."),
        _bug("ignores_limit", "The limit is met exactly", "It returns every order."),
        _bug(
            "all_or_nothing",
            "The limit is met exactly",
            "It returns no order when the store has fewer than the limit.",
        ),
        _bug(
            "empties_store",
            "The store is left as it was",
            "It removes from the store each order that it returns.",
        ),
        _bug("leaks_address", "The address stays private", "Each order comes with its address."),
        _bug(
            "renames_address",
            "The address stays private",
            "Each order comes with its address, under another key.",
        ),
    ],
)
