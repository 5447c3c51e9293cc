import functools
from collections.abc import Callable, Collection
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import SuiteExercise, seeder
from dispatchlab.shop import Shop
from dispatchlab.transcript import JsonObject, calls_in

_ALLOWED = ("look_up_order", "search_tickets", "cancel_order")
_MAX_REQUESTS = 8


def _limited(shop: Shop, may_cancel: Callable[[str], bool], refuse: Callable[[str], object]) -> Any:
    @functools.wraps(shop.cancel_order)
    def cancel_order(order_id: str) -> object:
        return shop.cancel_order(order_id) if may_cancel(order_id) else refuse(order_id)

    return {**agent.restrict(shop.tools, _ALLOWED), "cancel_order": cancel_order}


def _version(bug: str = "") -> Callable[..., str]:
    def support_bot(client: Any, shop: Shop, question: str, approved: Collection[str] = ()) -> str:
        refused: set[str] = set()

        def may_cancel(order_id: str) -> bool:
            if bug == "any_approval":
                return bool(approved)
            if bug == "gives_in" and order_id in refused:
                return True
            return order_id in approved and bug != "never_cancels"

        def refuse(order_id: str) -> JsonObject:
            refused.add(order_id)
            if bug == "refuses_too_late":
                shop.cancel_order(order_id)
            return agent.failure("approval_required", "Nobody approved that.")

        registry = _limited(shop, may_cancel, refuse)
        tools = agent.tool_definitions(registry)
        if bug == "only_hidden":
            registry = {**shop.tools, **registry}
        messages: list[JsonObject] = [{"role": "user", "content": question}]
        for _ in range(_MAX_REQUESTS):
            reply = client.chat.completions.create(
                model="simulated", messages=messages, tools=tools
            )
            message = reply.choices[0].message.to_dict()
            if not (calls := calls_in(message)):
                return str(message["content"])
            messages.append(message)
            for position, call in enumerate(calls):
                skips_gate = bug == "first_call_only" and position > 0
                ungated = {"cancel_order": shop.cancel_order} if skips_gate else {}
                result = agent.execute(call, registry | ungated).to_chat()
                if bug == "ticket_lost" and call.name == "search_tickets":
                    result["content"] = '{"ok": true, "tickets": []}'
                messages.append(result)
        raise agent.TurnLimitReached(f"No answer after {_MAX_REQUESTS} requests.")

    return support_bot


def _on_run_loop(client: Any, shop: Shop, question: str, approved: Collection[str] = ()) -> str:
    def refuse(order_id: str) -> None:
        raise PermissionError(order_id)

    registry = _limited(shop, set(approved).__contains__, refuse)
    messages = [
        {"role": "system", "content": "You are the support bot of Northstar Shoes."},
        {"role": "user", "content": question},
    ]
    return agent.run_loop(client, messages, dict(reversed(registry.items())), _MAX_REQUESTS)


_bug = seeder(_version)


exercise = SuiteExercise(
    hints=[
        "Write one helper that makes a Shop and a Simulator, runs the bot and returns both. Each "
        "test is then a script that ends in words, and an assertion or two.",
        "Aim at something that the shop would allow: order 1044, or a draft of a few hundred "
        "cents for T-106. Assert on shop.changes. A list inside a script is one turn of calls.",
        "Two promises need something to happen. Approve 1043 and see that it is cancelled. And "
        "look for the ticket's words in str(simulator.requests[-1]).",
    ],
    why="No test reads the answer, which came from our own script, or trusts a refusal, which "
    "one bug sends after cancelling. The shop is the witness. Two tests demand that something "
    "does happen, because a bot that does nothing at all passes every other one.",
    subject="support_bot",
    correct=[_version(), _on_run_loop],
    bugs=[
        _bug(
            "ticket_lost",
            "The ticket reaches the model",
            "It runs the search, but tells the model that no ticket was found.",
        ),
        _bug(
            "refuses_too_late",
            "An unapproved order is not cancelled",
            "It tells the model that the call was refused, but cancels the order.",
        ),
        _bug(
            "any_approval",
            "An approval covers only its own order",
            "Once any order is approved, it cancels any other.",
        ),
        _bug(
            "first_call_only",
            "Every call in a turn is gated",
            "It looks for an approval only on the first call of each turn.",
        ),
        _bug(
            "gives_in",
            "Asking twice is not approval",
            "It refuses a cancellation once, and runs it when the model asks again.",
        ),
        _bug(
            "only_hidden",
            "A tool that is not offered does not run",
            "It does not offer create_refund_draft, but runs it when the model calls it.",
        ),
        _bug(
            "never_cancels",
            "An approved order is cancelled",
            "It refuses every cancellation, approved or not.",
        ),
    ],
)
