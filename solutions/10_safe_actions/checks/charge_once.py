import builtins
import inspect
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, attempt, require, same, show, word
from dispatchlab.checking.blame import is_learners
from dispatchlab.checking.capture import replaced
from dispatchlab.shop import Shop
from dispatchlab.transcript import JsonObject

exercise = Exercise(
    hints=[
        "Define the tool inside charge_once and return it. It makes a key, and passes it to "
        "charge_card as idempotency_key. It needs to remember nothing.",
        "Ask of each ingredient: is it the same when this payment is asked for again, and "
        "different for another payment? A random value fails the first test. So does the amount.",
        "json.dumps([checkout_id, order_id]) is a string, and it keeps the two parts apart.",
    ],
    why="The key is worked out, not stored, so any process arrives at the same one. The amount is "
    "left out on purpose: a second try for another sum then meets the first key and is refused. "
    "Python's hash() would not do, since its value for a string changes with each new process.",
    finished=[agent.idempotent],
)


def _hash_after_a_restart(value: object, real: Callable[[object], int] = hash) -> int:
    """Only for the answer's own calls. A library's `__hash__` must go on finding its keys."""
    is_the_answers = is_learners(sys._getframe(1).f_code)
    return real((value, "restarted") if is_the_answers else value)


class _Till:
    """A shop, and the story so far of the charges that were asked of it."""

    def __init__(self, charge_once: Any, rng: Random) -> None:
        self.shop = Shop()
        self.charge_once = charge_once
        self.checkout, self.amount = word(rng), rng.randrange(100, 9000)
        self.is_down = False
        self.story: list[str] = []

    def charge_card(
        self, order_id: str, amount_cents: int, idempotency_key: str | None = None
    ) -> JsonObject:
        require(
            isinstance(idempotency_key, str | None),
            f"{self.given}\nThe key was {show(idempotency_key)}, and should be a string.",
        )
        if self.is_down:
            raise TimeoutError("The request never arrived.")
        return self.shop.charge_card(order_id, amount_cents, idempotency_key)

    @property
    def given(self) -> str:
        return "\n".join(self.story)

    def open(self, checkout: str = "") -> Any:
        self.story.append(f"We made a tool for the checkout {checkout or self.checkout!r}.")
        made = attempt(self.given, self.charge_once, self.charge_card, checkout or self.checkout)
        tool = made.returned()
        require(callable(tool), f"{self.given}\nYou returned {show(tool)}, not a function.")
        return tool

    def ask(self, tool: Any, order_id: str = "1043", amount: int = 0, note: str = "") -> Any:
        keywords = {"order_id": order_id, "amount_cents": amount or self.amount}
        self.story.append(f"The model called it with {json.dumps(keywords)}. {note}".strip())
        outcome = attempt(self.given, tool, **keywords)
        return None if note and isinstance(outcome.error, TimeoutError) else outcome.returned()

    def lose_reply(self, tool: Any) -> None:
        self.shop.charge_replies_to_lose = 1
        self.ask(tool, note="The charge went through, and its reply was lost.")

    def must_hold(self, charges: list[tuple[str, int]], advice: str = "") -> None:
        got = [(charge.order_id, charge.amount_cents) for charge in self.shop.charges]
        keys = [a.arguments.get("idempotency_key") for a in self.shop.attempts]
        require(
            same(got, charges),
            f"{self.given}\nThe shop's charges are {got}, and should be {charges}.\n"
            f"The keys that it got were {show(keys)}.\n{advice}",
        )

    def must_confirm(self, value: object) -> None:
        receipt = {"ok": True, "charge_id": "C-1", "amount_cents": self.amount}
        require(
            same(value, receipt),
            f"{self.given}\nYour tool returned {show(value)}, not charge_card's {receipt}.",
        )


@exercise.rule("The model never sees the key")
def hidden_key(charge_once: Any, rng: Random) -> None:
    till = _Till(charge_once, rng)
    signature = inspect.signature(till.open())
    require(
        sorted(signature.parameters) == ["amount_cents", "order_id"],
        f"Your tool's parameters are {list(signature.parameters)}, and should be just order_id "
        "and amount_cents.\nfunctools.wraps would copy charge_card's, key included.",
    )


@exercise.rule("Asked again, it charges once")
def asked_again(charge_once: Any, rng: Random) -> None:
    for fault in ("none", "reply", "request"):
        till = _Till(charge_once, rng)
        tool = till.open()
        if fault == "reply":
            till.lose_reply(tool)
        elif fault == "request":
            till.is_down = True
            till.ask(tool, note="It timed out before reaching the shop.")
            till.is_down = False
        else:
            till.must_confirm(till.ask(tool))
        value = till.ask(tool)
        till.must_hold([("1043", till.amount)], "Send each try to the shop, with the same key.")
        till.must_confirm(value)


@exercise.rule("A new tool is no new payment")
def rebuilt(charge_once: Any, rng: Random) -> None:
    till = _Till(charge_once, rng)
    till.lose_reply(till.open())
    till.story.append("As after a restart, hash() then gave other values.")
    with replaced(builtins, "hash", _hash_after_a_restart):
        value = till.ask(till.open())
    till.must_hold([("1043", till.amount)], "Can the key be worked out from the two ids alone?")
    till.must_confirm(value)


@exercise.rule("A changed amount is no new payment")
def changed_amount(charge_once: Any, rng: Random) -> None:
    till = _Till(charge_once, rng)
    tool = till.open()
    till.lose_reply(tool)
    value = till.ask(tool, amount=till.amount + rng.randrange(1, 500))
    till.must_hold([("1043", till.amount)], "Is the amount part of your key?")
    require(
        isinstance(value, dict) and same(value.get("error_type"), "key_reused"),
        f"{till.given}\nYour tool returned {show(value)}, not the shop's key_reused failure.",
    )


@exercise.rule("Other payments go through")
def other_payments(charge_once: Any, rng: Random) -> None:
    stem = word(rng)
    for payments in (
        [(stem, "1043"), (word(rng), "1043")],
        [(stem, "1043"), (stem.upper(), "1043")],
        [(stem, "1043"), (stem, "1044")],
        [(stem, "1043"), (f"{stem}1", "043")],
    ):
        till = _Till(charge_once, rng)
        till.shop.orders["043"] = replace(till.shop.orders["1043"], id="043")
        tools = {checkout: None for checkout, _ in payments}
        for checkout, order_id in payments:
            tools[checkout] = tools[checkout] or till.open(checkout)
            till.ask(tools[checkout], order_id)
        advice = "Does your key hold both ids, unchanged, with something between them?"
        till.must_hold([(order_id, till.amount) for _, order_id in payments], advice)
