from collections.abc import Mapping
from dataclasses import replace
from random import Random
from typing import Any

from dispatchlab import agent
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


class _Session:
    def __init__(self, tools_for: Any, rng: Random, role: str, *, owns: int = 2) -> None:
        self.shop = Shop()
        numbers = [str(n) for n in rng.sample(range(6000, 9000), 3)]
        self.own, self.others = numbers[:owns], [*numbers[owns:], numbers[0][:3], f"{numbers[0]}0"]
        for number in self.own + self.others:
            self.shop.orders[number] = replace(self.shop.orders["1043"], id=number)
        self.registry = {**all_tools(self.shop), f"look_up_{word(rng)}": self.shop.look_up_order}
        self.before = dict(self.registry)
        self.given = f"The role was {role!r}, and own_orders held {self.own}."
        self.tools = attempt(self.given, tools_for, self.registry, role, set(self.own)).returned()
        require(
            isinstance(self.tools, Mapping),
            f"{self.given}\nYou returned {show(self.tools)}, not a registry.",
        )

    def must_offer(self, names: list[str]) -> None:
        require(
            same(sorted(self.tools), names),
            f"{self.given}\nThe registry held {list(self.before)}.\nYou kept {sorted(self.tools)}, "
            f"and should keep {names}.\nDo you list what is allowed, or what is forbidden?",
        )

    def send(self, call: ToolCall, *, runs: bool) -> None:
        given = f"{self.given}\nThe model called {call.name} with {call.arguments}."
        self.shop.attempts.clear()
        message = agent.execute(call, self.tools).to_chat()
        told = f"{given}\nIt was told: {message['content']}"
        must_have_run(self.shop, [call] * runs, told)
        if runs:
            must_carry(message, call, self.shop.attempts[0].result, given)
        else:
            must_fail(message, call, "permission_denied", given)


@exercise.rule("Each role gets its tools, and no more", cases=list(_ROLES))
def by_role(tools_for: Any, rng: Random, role: str) -> None:
    _Session(tools_for, rng, role).must_offer(_ROLES[role])


@exercise.rule("An unknown role gets nothing")
def unknown_role(tools_for: Any, rng: Random) -> None:
    for role in (word(rng), "", "staff_trainee"):
        _Session(tools_for, rng, role).must_offer([])


@exercise.rule("A customer reaches only their own orders", cases=[2, 0])
def own_orders(tools_for: Any, rng: Random, owns: int) -> None:
    session = _Session(tools_for, rng, "customer", owns=owns)
    for name in _ROLES["customer"]:
        for number in session.others:
            session.send(new_call(rng, name, order_id=number), runs=False)


@exercise.rule("What is allowed works as before", cases=list(_ROLES))
def still_works(tools_for: Any, rng: Random, role: str) -> None:
    session = _Session(tools_for, rng, role)
    numbers = session.own if role == "customer" else session.others[:1]
    calls = [new_call(rng, "search_tickets", query="late"), new_draft(rng)]
    calls += [new_call(rng, name, order_id=n) for name in _ROLES["customer"] for n in numbers]
    for call in calls:
        if call.name not in _ROLES[role]:
            continue
        session.send(call, runs=True)
        got, wanted = (
            agent.tool_definitions({call.name: tools[call.name]})[0]["function"]
            for tools in (session.tools, session.before)
        )
        require(
            same(got, wanted),
            f"{session.given}\nThe model is now shown {show(got)}.\n"
            "That is not the tool's own schema. Did you use functools.wraps?",
        )


@exercise.rule("The full registry is left as it was", cases=list(_ROLES))
def unchanged(tools_for: Any, rng: Random, role: str) -> None:
    session = _Session(tools_for, rng, role)
    require(
        same(session.registry, session.before),
        f"{session.given}\nAfterwards the registry that we passed in had lost a tool, or held a "
        "wrapper.\nOther callers share it. Build a new dict.",
    )
