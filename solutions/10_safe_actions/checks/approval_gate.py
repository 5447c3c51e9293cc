import json
from dataclasses import replace
from random import Random
from typing import Any

from dispatchlab.agent import ToolCall
from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.shop import Shop

from ._evidence import (
    all_tools,
    must_carry,
    must_fail,
    must_have_run,
    new_call,
    new_draft,
)

exercise = Exercise(
    hints=[
        "Deal with the unguarded call first, and return. What is left needs an approval.",
        "Parse the arguments and build the pair (name, parsed). Two dicts are equal whatever the "
        "order of their keys, so `in` finds the pair. Remember that json.loads can raise.",
        "approvals.remove(pair) takes out one match, in place. Do it before you run the tool, "
        "whatever the result turns out to be.",
    ],
    why="The name and all of the arguments are compared as one value, so nothing can differ from "
    "what the person saw. The approval is removed before the tool runs: a tool that fails may "
    "still have done its work, and one yes must not pay for two tries.",
)

Approval = tuple[str, dict[str, Any]]


def _approval(call: ToolCall, **changes: object) -> Approval:
    return call.name, json.loads(call.arguments) | changes


def _charge(rng: Random, **more: object) -> ToolCall:
    amount = rng.randrange(100, 9000)
    return new_call(rng, "charge_card", order_id="1043", amount_cents=amount, **more)


class _Desk:
    def __init__(self, approvals: list[Approval], *guarded: str) -> None:
        self.shop = Shop()
        self.approvals = approvals
        self.guarded = set(guarded or ("cancel_order", "charge_card", "create_refund_draft"))
        self.given = ""

    def send(self, gate: Any, call: ToolCall) -> Any:
        self.given = (
            f"The model called {call.name} with {call.arguments!r}.\n"
            f"guarded held {sorted(self.guarded)}, and approvals was {self.approvals}."
        )
        registry = all_tools(self.shop)
        return attempt(self.given, gate, call, registry, self.guarded, self.approvals).returned()

    def must_run(self, gate: Any, call: ToolCall, advice: str = "") -> None:
        self.shop.attempts.clear()
        message = self.send(gate, call)
        must_have_run(self.shop, [call], self.given, advice)
        must_carry(message, call, self.shop.attempts[0].result, self.given)

    def must_refuse(self, gate: Any, call: ToolCall, advice: str = "") -> None:
        self.shop.attempts.clear()
        message = self.send(gate, call)
        must_have_run(self.shop, [], self.given, advice)
        must_fail(message, call, "approval_required", self.given)


@exercise.rule("An unguarded call just runs")
def unguarded(gate: Any, rng: Random) -> None:
    _Desk([]).must_run(gate, new_call(rng, "search_tickets", query=word(rng)))
    _Desk([], "charge_card").must_run(gate, new_draft(rng), "Only `guarded` says what waits.")


@exercise.rule("No approval, no run")
def unapproved(gate: Any, rng: Random) -> None:
    cancel = new_call(rng, "cancel_order", order_id="1044")
    for call in (cancel, _charge(rng), new_draft(rng)):
        _Desk([]).must_refuse(gate, call)
    _Desk([], "search_tickets").must_refuse(gate, new_call(rng, "search_tickets", query="late"))
    for text in ('{"order_id":', "null", "[]"):
        _Desk([_approval(cancel)]).must_refuse(gate, replace(cancel, arguments=text))


@exercise.rule("An approved call runs")
def approved(gate: Any, rng: Random) -> None:
    reason = f"Too {word(rng)}"
    draft = new_call(rng, "create_refund_draft", ticket_id="T-101", amount_cents=500, reason=reason)
    for call in (_charge(rng), draft):
        backwards = dict(reversed(json.loads(call.arguments).items()))
        for text in (call.arguments, json.dumps(backwards, separators=(" ,", ":"))):
            desk = _Desk([_approval(_charge(rng), order_id="1044"), _approval(call)])
            desk.must_run(gate, replace(call, arguments=text), "Do you compare parsed arguments?")


@exercise.rule("An approval fits nothing else")
def bound(gate: Any, rng: Random) -> None:
    charge, keyed = _charge(rng), _charge(rng, idempotency_key=word(rng))
    cancel = new_call(rng, "cancel_order", order_id="1044")
    amount = json.loads(charge.arguments)["amount_cents"]
    without_key = {k: v for k, v in _approval(keyed)[1].items() if k != "idempotency_key"}
    cases: list[tuple[ToolCall, list[Approval]]] = [
        (cancel, [_approval(cancel, order_id="1043")]),
        (charge, [_approval(charge, amount_cents=amount - 1)]),
        (charge, [_approval(charge, amount_cents=amount + 1)]),
        (charge, [_approval(charge, idempotency_key=word(rng))]),
        (keyed, [(keyed.name, without_key)]),
        (cancel, [("look_up_order", {"order_id": "1044"}), _approval(cancel, order_id="1043")]),
    ]
    for call, approvals in cases:
        _Desk(approvals).must_refuse(gate, call, "One approval must match the name and every key.")


@exercise.rule("An approval is spent once")
def spent(gate: Any, rng: Random) -> None:
    call = _charge(rng)
    other = _approval(call, order_id="1044")
    for replies_to_lose in (0, 1):
        for place, left in ((0, [other]), (1, [other]), (0, [other, _approval(call)])):
            desk = _Desk([*left[:place], _approval(call), *left[place:]])
            desk.shop.charge_replies_to_lose = replies_to_lose
            desk.send(gate, call)
            desk.given += " The charge timed out." * replies_to_lose
            must_have_run(desk.shop, [call], desk.given)
            require(
                len(desk.approvals) == len(left) and all(a in desk.approvals for a in left),
                f"{desk.given}\nAfterwards approvals was {show(desk.approvals)}, and should be "
                f"{show(left)}.\nRemove just one match from the list that you got, whatever the "
                "tool does.",
            )
    for unspent in (call, new_call(rng, "look_up_order", order_id="1044")):
        desk = _Desk([other])
        desk.send(gate, unspent)
        require(
            same(desk.approvals, [other]),
            f"{desk.given}\nNo approval was used, yet afterwards it was {show(desk.approvals)}.",
        )
