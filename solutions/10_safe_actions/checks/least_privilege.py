from collections.abc import Mapping
from dataclasses import replace
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.agent import ToolCall
from dispatchlab.checking import Exercise, attempt, draw, require, same, show
from dispatchlab.shop import Shop

from ._evidence import Backend, is_failure, new_call, new_draft

exercise = Exercise(
    hints=[
        "Write the table as a dict from role to names. With .get(role, []) and agent.restrict, "
        "that is everything except the customer's limit.",
        "For a customer, put a wrapper in place of each tool. It takes order_id, and calls the "
        "real tool only if that is in own_orders.",
        "Make each wrapper in a helper function that takes the tool. Wrappers defined straight "
        "in a loop all end up calling the last tool. @functools.wraps(tool) keeps the schema.",
    ],
    why="The table lists what is allowed, so a new tool or a misspelt role gets nothing until "
    "someone decides otherwise. own_orders lives in the wrapper's closure, where no argument of "
    "the model's can reach it, and it is consulted before the shop is.",
)

_ROLES = {
    "summariser": ["search_tickets"],
    "customer": ["cancel_order", "look_up_order"],
    "staff": ["cancel_order", "create_refund_draft", "look_up_order", "search_tickets"],
}
_UNKNOWN_ROLES = (
    "courier", "", "admin", "guest", "staff_trainee", "former staff", "Staff", "CUSTOMER", "staff ",
    " customer", "customers", "summ", "summarizer", "Summariser", "search_tickets",
)  # fmt: skip
# The shop times out, says that it has shipped, says that it is locked, and has no such order.
_TROUBLESOME_ORDERS = ["5000", "1042", "4000", "9999"]


class _Office(Backend):
    """A shop whose full registry serves every conversation."""

    def __init__(self, rng: Random) -> None:
        super().__init__()
        self.numbers = [str(number) for number in rng.sample(range(6000, 9000), 12)]
        for number in self.numbers:
            self.shop.orders[number] = replace(self.shop.orders["1043"], id=number)
        for name in ("look_up_voucher", "search_tickets_everywhere", draw.tool_name(rng)):
            self.registry[name] = self.shop.look_up_order
        self.before = dict(self.registry)


class _Conversation:
    """The registry that the learner's function made for one role and one set of orders."""

    def __init__(
        self, tools_for: Any, office: _Office, role: str, own: list[str], note: str = ""
    ) -> None:
        self.office, self.role = office, role
        self.given = f"The role was {role!r}, and own_orders held {own}. {note}".strip()
        self.tools = attempt(self.given, tools_for, office.registry, role, set(own)).returned()
        require(
            isinstance(self.tools, Mapping),
            f"{self.given}\nYou returned {show(self.tools)}, not a registry.",
        )

    def must_offer(self) -> None:
        names = _ROLES.get(self.role, [])
        require(
            same(sorted(self.tools), names),
            f"{self.given}\nThe registry held {list(self.office.before)}.\n"
            f"You kept {sorted(self.tools)}, and should keep {names}.\n"
            "Do you list what is allowed, and match the role and the names exactly?",
        )

    def must_allow(self, call: ToolCall) -> None:
        given = f"{self.given}\nThe model called {call.name} with {show(call.arguments)}."
        self.office.shop.attempts.clear()
        message = agent.execute(call, self.tools).to_chat()
        self.office.must_have_run([call], f"{given}\nIt was told: {show(message['content'])}")
        advice = "The tool's value, or its exception, should come through as it is."
        self.office.must_report(message, call, given, advice)

    def must_deny(self, name: str, number: str) -> None:
        given = f"{self.given}\nThe model called {name} for the order {number!r}."
        require(name in self.tools, f"{given}\nYour registry has no such tool.")
        self.office.shop.attempts.clear()
        outcome = attempt(given, self.tools[name], order_id=number)
        advice = "Is that number, exactly as it is, in this customer's own_orders?"
        self.office.must_have_run([], given, advice)
        value = outcome.returned("Return the failure.")
        require(
            is_failure(value, "permission_denied") and value.keys() >= agent.failure("", "").keys(),
            f"{given}\nIt returned {show(value)}, and should return an agent.failure of the type "
            "'permission_denied'.",
        )
        # A wrapper need not take the number by position, but must not let it through that way.
        attempt(given, self.tools[name], number)
        self.office.must_have_run([], f"{given}\nThen we passed that number by position.", advice)


def _must_offer_each_time(tools_for: Any, office: _Office, role: str) -> None:
    first = _Conversation(tools_for, office, role, office.numbers[:2])
    first.must_offer()
    if not isinstance(first.tools, dict):
        return
    first.tools["charge_card"] = office.shop.charge_card
    try:
        note = "We had added charge_card to the registry of an earlier conversation."
        _Conversation(tools_for, office, role, office.numbers[:2], note).must_offer()
    finally:
        first.tools.pop("charge_card", None)


@exercise.rule("Each role gets its tools, and no more")
def by_role(tools_for: Any, rng: Random) -> None:
    office = _Office(rng)
    for role in _ROLES:
        _must_offer_each_time(tools_for, office, role)
    for role in reversed(_ROLES):
        _Conversation(tools_for, office, role, []).must_offer()


@exercise.rule("An unknown role gets nothing")
def unknown_role(tools_for: Any, rng: Random) -> None:
    office = _Office(rng)
    for role in _UNKNOWN_ROLES:
        _must_offer_each_time(tools_for, office, role)
    _Conversation(tools_for, office, "courier", []).must_offer()


@exercise.rule("A customer reaches only their own orders")
def own_orders(tools_for: Any, rng: Random) -> None:
    office = _Office(rng)
    mine, also_mine, theirs, *_ = office.numbers
    alike = [mine[:3], mine[1:], f"{mine}0", f"0{mine}", f" {mine}", f"{mine}\n", f"#{mine}", ""]
    alike += [f"{mine},{theirs}", "A77", "b88", "42"]
    first = _Conversation(tools_for, office, "customer", [mine, also_mine, "a77", "B88", "0042"])
    note = "Another customer had a conversation too."
    second = _Conversation(tools_for, office, "customer", [theirs], note)
    newcomer = _Conversation(tools_for, office, "customer", [], note)
    first.given += f" {note}"
    for name in _ROLES["customer"]:
        for number in (theirs, "1043", *_TROUBLESOME_ORDERS, *alike):
            first.must_deny(name, number)
        second.must_deny(name, mine)
        newcomer.must_deny(name, mine)
    for name in _ROLES["customer"]:
        first.must_allow(new_call(rng, name, order_id=mine))
        first.must_deny(name, theirs)
        second.must_allow(new_call(rng, name, order_id=theirs))


def _allowed_calls(rng: Random, numbers: list[str]) -> list[ToolCall]:
    """Make calls to all four tools, with some repeats."""
    search, draft = new_call(rng, "search_tickets", query="late"), new_draft(rng)
    reason = draw.awkward_text(rng)
    calls = [
        search,
        search,
        new_call(rng, "search_tickets", query=" Refund", limit=20),
        draft,
        draft,
    ]
    calls.append(new_call(rng, draft.name, ticket_id="T-103", amount_cents=10_000, reason=reason))
    for name in ("look_up_order", "cancel_order"):
        calls += [new_call(rng, name, order_id=number) for number in numbers]
    return calls + [new_call(rng, name, order_id=numbers[0]) for name in _ROLES["customer"]]


@exercise.rule("What is allowed works as before", cases=list(_ROLES))
def still_works(tools_for: Any, rng: Random, role: str) -> None:
    office = _Office(rng)
    numbers = [*office.numbers[:2], *_TROUBLESOME_ORDERS, "0042", "B88", ""]
    if role == "customer":
        numbers += office.numbers[2:]
    conversation = _Conversation(
        tools_for, office, role, numbers if role == "customer" else ["1043"]
    )
    for call in _allowed_calls(rng, numbers):
        if call.name in _ROLES[role]:
            conversation.must_allow(call)
    for name in _ROLES[role]:
        got, wanted = (
            agent.tool_definitions({name: tools[name]})[0]["function"]
            for tools in (conversation.tools, Shop().tools)
        )
        require(
            same(got, wanted),
            f"{conversation.given}\nThe model is now shown {show(got)}.\n"
            "That is not the tool's own schema. Did you use functools.wraps?",
        )


@exercise.rule("The full registry is left as it was", cases=[*_ROLES, "courier"])
def unchanged(tools_for: Any, rng: Random, role: str) -> None:
    office = _Office(rng)
    conversation = _Conversation(tools_for, office, role, office.numbers[:2])
    require(
        same(list(office.registry.items()), list(office.before.items())),
        f"{conversation.given}\nAfterwards the registry that we passed in had lost or moved a "
        "tool, or held a wrapper.\nOther callers share it. Build a new dict.",
    )
