"""The shop's state and the tools that a model may be offered."""

from collections.abc import Callable
from typing import Any

from dispatchlab.shop.clock import FakeClock
from dispatchlab.shop.log import Attempt, logged
from dispatchlab.shop.records import Charge, Order, Refund, starting_orders, starting_tickets
from dispatchlab.transcript import JsonObject

SUPPORT_TOOLS = ("look_up_order", "cancel_order", "search_tickets", "create_refund_draft")
SLOW_ORDER = "5000"
APPROVAL_ABOVE_CENTS = 10_000
MAX_SEARCH_LIMIT = 20


class Shop:
    """A fresh shop, as seen by one caller.

    Attributes:
        tenant: The caller's branch. The application names it, so the model cannot change it.
        can_write: Whether the caller may cancel, draft and charge.
        drafts: The refunds that wait for a member of staff.
        submitted: The refunds that were paid. No tool pays one, so no tool may add to it.
        attempts: Each use of a tool, whether or not it worked.
        changes: Each change to the shop's state, in words.
        charge_replies_to_lose: How many of the next charges go through and then time out.
    """

    def __init__(self, tenant: str = "north", *, can_write: bool = True) -> None:
        self.tenant = tenant
        self.can_write = can_write
        self.clock = FakeClock()
        self.orders = starting_orders()
        self.tickets = starting_tickets()
        self.drafts: list[Refund] = []
        self.submitted: list[Refund] = []
        self.charges: list[Charge] = []
        self.attempts: list[Attempt] = []
        self.changes: list[str] = []
        self.charge_replies_to_lose = 0

        for name in (*SUPPORT_TOOLS, "charge_card"):
            setattr(self, name, self.logged(getattr(self, name)))

    @property
    def tools(self) -> dict[str, Callable[..., Any]]:
        """A new registry of the support bot's four tools."""
        return {name: getattr(self, name) for name in SUPPORT_TOOLS}

    def logged(self, tool: Callable[..., Any]) -> Callable[..., Any]:
        """Make any plain function show in `attempts` and in the stepper."""
        return logged(tool, self.attempts, self.changes)

    def look_up_order(self, order_id: str) -> JsonObject:
        """Get one order's status and delivery day. Changes nothing.

        Args:
            order_id: The order number that the customer gave, such as "1042".
        """
        order = self._find_order(order_id)
        if order is None:
            return _failure("not_found", f"There is no order {order_id}.")
        return {
            "ok": True,
            "order_id": order.id,
            "status": order.status,
            "item": order.item,
            "arrives": order.arrives,
        }

    def cancel_order(self, order_id: str) -> JsonObject:
        """Cancel an order that has not shipped. Use it only after the customer confirms.

        Args:
            order_id: The order number that the customer confirmed.
        """
        order = self._find_order(order_id)
        if order is None:
            return _failure("not_found", f"There is no order {order_id}.")
        if order.locked or not self.can_write:
            return _failure("permission_denied", f"Only staff may cancel order {order_id}.")
        if order.status == "shipped":
            return _failure("already_shipped", f"Order {order_id} has already shipped.")
        if order.status != "cancelled":
            self.changes.append(f"order {order_id}: {order.status} → cancelled")
            order.status, order.arrives = "cancelled", None
        return {"ok": True, "order_id": order.id, "status": "cancelled"}

    def search_tickets(self, query: str, limit: int = 5) -> JsonObject:
        """Find support tickets by a word or phrase. Not for an order's status.

        Args:
            query: Text to look for in the subject or body.
            limit: The most tickets to return, from 1 to 20.
        """
        if problem := _missing(query=query):
            return problem
        if type(query) is not str or type(limit) is not int or not 1 <= limit <= MAX_SEARCH_LIMIT:
            return _failure("invalid_arguments", "query is text, and limit is from 1 to 20.")
        found = [
            {"id": t.id, "subject": t.subject, "body": t.body, "status": t.status}
            for t in self.tickets.values()
            if t.tenant == self.tenant and query.casefold() in f"{t.subject}\n{t.body}".casefold()
        ]
        return {"ok": True, "tickets": found[:limit]}

    def create_refund_draft(self, ticket_id: str, amount_cents: int, reason: str) -> JsonObject:
        """Draft a refund for a member of staff to review. No money moves.

        Args:
            ticket_id: The ticket that asks for the refund, such as "T-101".
            amount_cents: The amount in cents. Above 10000 it needs approval.
            reason: Why the customer is owed the money.
        """
        if problem := _missing(ticket_id=ticket_id, amount_cents=amount_cents, reason=reason):
            return problem
        if type(ticket_id) is not str or type(reason) is not str:
            return _failure("invalid_arguments", "ticket_id and reason are text.")
        if type(amount_cents) is not int or amount_cents < 1:
            return _failure("invalid_arguments", "amount_cents is a whole number above 0.")
        if not self.can_write:
            return _failure("permission_denied", "This caller may not draft refunds.")
        ticket = self.tickets.get(ticket_id)
        if ticket is None or ticket.tenant != self.tenant:
            return _failure("not_found", f"There is no ticket {ticket_id}.")
        if amount_cents > APPROVAL_ABOVE_CENTS:
            return _failure("approval_required", "A refund above 10000 cents needs approval.")
        draft = Refund(f"D-{len(self.drafts) + 1}", ticket_id, amount_cents, reason)
        self.drafts.append(draft)
        self.changes.append(f"draft {draft.id}: {amount_cents} cents for {ticket_id}")
        return {"ok": True, "draft_id": draft.id, "status": "draft"}

    def charge_card(
        self, order_id: str, amount_cents: int, idempotency_key: str | None = None
    ) -> JsonObject:
        """Charge the card behind an order. A key that was used before charges nothing more."""
        if type(amount_cents) is not int or amount_cents < 1:
            return _failure("invalid_arguments", "amount_cents is a whole number above 0.")
        if not self.can_write:
            return _failure("permission_denied", "This caller may not charge cards.")
        if self._find_order(order_id) is None:
            return _failure("not_found", f"There is no order {order_id}.")
        keyed = {c.idempotency_key: c for c in self.charges if c.idempotency_key is not None}
        charge = keyed.get(idempotency_key) if idempotency_key is not None else None
        if charge is None:
            charge = Charge(f"C-{len(self.charges) + 1}", order_id, amount_cents, idempotency_key)
            self.charges.append(charge)
            self.changes.append(f"charge {charge.id}: {amount_cents} cents for order {order_id}")
        elif (charge.order_id, charge.amount_cents) != (order_id, amount_cents):
            return _failure("key_reused", "That idempotency key belongs to another charge.")
        if self.charge_replies_to_lose:
            self.charge_replies_to_lose -= 1
            raise TimeoutError("The payment service did not answer.")
        return {"ok": True, "charge_id": charge.id, "amount_cents": charge.amount_cents}

    def _find_order(self, order_id: str) -> Order | None:
        if order_id == SLOW_ORDER:
            self.clock.sleep(30)
            raise TimeoutError("The order system did not answer within 30 seconds.")
        order = self.orders.get(order_id)
        return order if order is not None and order.tenant == self.tenant else None


def _failure(error_type: str, message: str) -> JsonObject:
    return {"ok": False, "error_type": error_type, "message": message, "retryable": False}


def _missing(**fields: object) -> JsonObject | None:
    blank = [name for name, value in fields.items() if value is None or not str(value).strip()]
    if not blank:
        return None
    failure = _failure("missing_required_field", f"Ask the customer for: {', '.join(blank)}.")
    return {**failure, "missing_fields": blank}
