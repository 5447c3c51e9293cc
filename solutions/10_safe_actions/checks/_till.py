"""A payment service that loses requests and replies on demand."""

from collections.abc import Callable
from random import Random
from typing import Any

from dispatchlab.checking import Outcome, attempt, require, same, show
from dispatchlab.shop import Shop
from dispatchlab.transcript import JsonObject

WORKED = "Nothing went wrong."
REPLY_LOST = "The charge went through, and its reply was lost."
REQUEST_LOST = "It timed out before reaching the shop."
TURNED_DOWN = "The shop took no payments just then."
FATES = (WORKED, REPLY_LOST, REQUEST_LOST, TURNED_DOWN)


class Till:
    """A shop, and the story so far of the charges that were asked of it."""

    def __init__(self, charge_once: Any, rng: Random) -> None:
        self.shop = Shop()
        self.charge_once = charge_once
        self.checkout = f"checkout{rng.randrange(1000, 999_999)}"
        self.amount = rng.randrange(600, 9000)
        self.requests_to_lose = 0
        self.story: list[str] = []
        self.connections: list[Callable[..., JsonObject]] = []

    @property
    def given(self) -> str:
        return "\n".join(self.story)

    def open(self, checkout: str = "", *, shares_connection: bool = False) -> Any:
        """Make a tool, with the first tool's `charge_card` or one that no other tool has had."""

        def charge_card(
            order_id: str, amount_cents: int, idempotency_key: Any = None
        ) -> JsonObject:
            require(
                isinstance(idempotency_key, str),
                f"{self.given}\nThe key was {show(idempotency_key)}, and should be a string.",
            )
            if self.requests_to_lose:
                self.requests_to_lose -= 1
                raise TimeoutError("The request never arrived.")
            return self.shop.charge_card(order_id, amount_cents, idempotency_key)

        self.connections.append(charge_card)
        checkout = checkout or self.checkout
        self.story.append(f"We made a tool for the checkout {show(checkout)}.")
        connection = self.connections[0 if shares_connection else -1]
        tool = attempt(self.given, self.charge_once, connection, checkout).returned()
        require(callable(tool), f"{self.given}\nYou returned {show(tool)}, not a function.")
        return tool

    def ask(self, tool: Any, order_id: str = "1043", more: int = 0, note: str = "") -> Outcome:
        keywords = {"order_id": order_id, "amount_cents": self.amount + more}
        self.story.append(f"The model asked for {show(keywords)}. {note}".strip())
        return attempt(self.given, tool, **keywords)

    def try_to_pay(self, tool: Any, fate: str) -> None:
        """Ask for the payment, and let one of `FATES` befall it."""
        self.shop.charge_replies_to_lose = int(fate == REPLY_LOST)
        self.requests_to_lose = int(fate == REQUEST_LOST)
        self.shop.can_write = fate != TURNED_DOWN
        outcome = self.ask(tool, note=fate)
        self.shop.can_write = True
        if fate in (WORKED, TURNED_DOWN):
            self.must_hand_on(outcome)
        elif not isinstance(outcome.error, TimeoutError):
            value = outcome.returned()
            if not isinstance(value, dict) or value.get("ok") is not False:
                self.must_hand_on(outcome, "After a timeout, only the shop knows what happened.")

    def must_hold(self, charges: list[tuple[str, int]], advice: str = "") -> None:
        got = [(charge.order_id, charge.amount_cents) for charge in self.shop.charges]
        keys = [a.arguments.get("idempotency_key") for a in self.shop.attempts]
        require(
            same(got, charges),
            f"{self.given}\nThe shop's charges are {show(got)}, and should be {show(charges)}.\n"
            f"The keys that it got were {show(keys)}.\n{advice}",
        )

    def must_hand_on(self, outcome: Outcome, advice: str = "Return charge_card's value.") -> None:
        """Require that the tool returned what the shop said last."""
        value = outcome.returned()
        said = self.shop.attempts[-1].result if self.shop.attempts else None
        require(
            said is not None and same(value, said),
            f"{self.given}\nYour tool returned {show(value)}, but the shop said "
            f"{show(said) if said else 'nothing'}.\n{advice}",
        )

    def must_confirm(self, outcome: Outcome, advice: str) -> None:
        """Require that there is one charge, and that the tool returned its receipt."""
        outcome.returned()
        self.must_hold([("1043", self.amount)], advice)
        outcome.equals({"ok": True, "charge_id": "C-1", "amount_cents": self.amount}, advice)
