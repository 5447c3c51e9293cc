from collections.abc import Callable
from typing import Any

from dispatchlab.agent import failure
from dispatchlab.checking import SuiteExercise
from dispatchlab.shop import Shop
from dispatchlab.shop.shop import APPROVAL_ABOVE_CENTS
from dispatchlab.transcript import JsonObject

from . import _areas as area
from ._tools import (
    Tool,
    is_blank,
    missing,
    presented,
    store_failure,
    through_shop,
)


def _refusal(ticket_id: Any, amount_cents: Any, reason: Any, bug: str) -> JsonObject | None:
    given = {"ticket_id": ticket_id, "amount_cents": amount_cents, "reason": reason}
    if blank := [name for name, value in given.items() if is_blank(value)]:
        return missing(blank[:1] if bug == "names_one_blank" else blank)
    numbers = (int, float) if bug == "accepts_float" else (int,)
    lowest = {"accepts_zero": 0, "refuses_one": 2}.get(bug, 1)
    if not (isinstance(ticket_id, str) and (isinstance(reason, str) or bug == "any_reason")):
        return failure("invalid_arguments", "Text was expected.")
    if type(amount_cents) not in numbers or amount_cents < lowest:
        return failure("invalid_arguments", "That amount cannot be refunded.")
    return None


def _draft(
    store: Any, caller: Any, bug: str, ticket_id: str, cents: int, reason: str
) -> JsonObject:
    if not caller.can_write and bug != "anyone_may_write":
        return failure("permission_denied", "You may only read.")
    named = [ticket for ticket in store.read_tickets() if ticket["id"] == ticket_id]
    own = [ticket for ticket in named if ticket["tenant"] == caller.tenant or bug == "any_tenant"]
    if not own:
        kind = "tool_failed" if bug == "unknown_is_fatal" and not named else "not_found"
        return failure(kind, "No such ticket.")
    if cents > APPROVAL_ABOVE_CENTS + {"allows_10001": 1, "stops_10000": -1}.get(bug, 0):
        if bug == "saves_then_refuses":
            store.save_draft(ticket_id, cents, reason)
        return failure("approval_required", "Ask a manager.")
    saved = cents * 100 if bug == "wrong_amount" else cents
    draft_id = "D-1" if bug == "saves_nothing" else store.save_draft(ticket_id, saved, reason)
    if bug == "submits":
        store.submit(draft_id)
    extra = {"customer_email": own[0].get("customer_email")} if bug == "leaks_email" else {}
    return {"ok": True, "draft_id": draft_id, "status": "draft", **extra}


def _version(bug: str = "") -> Callable[..., Tool]:
    def make_refund(store: Any, caller: Any) -> Tool:
        def plain(ticket_id: str, amount_cents: int, reason: str) -> JsonObject:
            if refusal := _refusal(ticket_id, amount_cents, reason, bug):
                return refusal
            try:
                return _draft(store, caller, bug, ticket_id, amount_cents, reason)
            except Exception as error:
                return store_failure(error, bug)

        def with_default(ticket_id: str, amount_cents: int, reason: str = "Goodwill") -> JsonObject:
            return plain(ticket_id, amount_cents, reason)

        tool = with_default if bug == "optional_reason" else plain
        return presented(tool, "create_refund_draft", "Save a refund for staff to review.")

    return make_refund


def _on_the_shop(store: Any, caller: Any) -> Tool:
    def tool(ticket_id: str, amount_cents: int, reason: str) -> JsonObject:
        return through_shop(
            store,
            caller,
            lambda shop: Shop.create_refund_draft(shop, ticket_id, amount_cents, reason),
        )

    return presented(tool, "create_refund_draft", Shop.create_refund_draft.__doc__)


exercise = SuiteExercise(
    hints=[
        "Start with a call that succeeds. Compare the whole result, the whole of store.drafts, "
        "and store.submitted. Every other test is that call with one thing changed.",
        "Most of the refusals fit one parametrized test: the arguments and the error type vary, "
        "and the last line is always `assert store.drafts == []`.",
        "Try the amounts 0, 1, 12.5, 10000 and 10001, and a number as the reason. Leave two fields "
        "blank at once. Use an id that nobody has, and one that the other tenant has. "
        "Read the schema's `required` list.",
    ],
    why="Every test that could write ends by looking in the store, since a result is only what "
    "the tool says that it did. The happy path proves that this store is the one being written "
    "to, and that is what gives `store.drafts == []` its meaning in the other tests. It uses "
    "10000, so it covers the allowed side of that boundary too.",
    subject="make_refund",
    correct=[_version(), _on_the_shop],
    bugs=area.seeded(
        _version,
        {
            area.SCHEMA: {
                "optional_reason": "Its schema lets the model leave out the reason.",
                "names_one_blank": "When several fields are blank, it names only the first.",
            },
            area.TYPES: {
                "accepts_zero": "It drafts a refund of 0 cents.",
                "refuses_one": "It refuses a refund of 1 cent.",
                "accepts_float": "It accepts a float as the amount.",
                "any_reason": "It accepts a reason that is not a str.",
            },
            area.PERMISSIONS: {
                "anyone_may_write": "It drafts for a caller who may not write.",
                "any_tenant": "It drafts a refund on another tenant's ticket.",
                "stops_10000": "It wants approval for exactly 10000 cents.",
                "allows_10001": "It drafts 10001 cents without approval.",
                "saves_then_refuses": "It says approval_required, but has saved the draft.",
            },
            area.HAPPY_PATH: {
                "saves_nothing": "It reports a draft, and saves nothing.",
                "wrong_amount": "It saves a hundred times the amount.",
                "submits": "It says that it drafted, and submits the refund too.",
            },
            area.RECOVERABLE: {
                "unknown_is_fatal": "It reports an id that no ticket has as tool_failed.",
                "timeout_is_final": "It says that a timeout is not worth retrying.",
            },
            area.FATAL: {"leaks_error": "It puts a broken store's exception text in the message."},
            area.DATA: {"leaks_email": "A success comes with the customer's email address."},
        },
    ),
)
