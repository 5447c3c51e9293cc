import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from dispatchlab.checking import SuiteExercise
from dispatchlab.shop import Shop
from dispatchlab.shop.shop import APPROVAL_ABOVE_CENTS
from dispatchlab.transcript import JsonObject

from . import _areas as area
from ._tools import (
    Tool,
    is_blank,
    is_int,
    presented,
    terse_failure,
    terse_store_failure,
    wordy_failure,
    wordy_store_failure,
)

_Cents = Annotated[Any, Field(json_schema_extra={"minimum": 1})]
_SAVED_DESPITE = {
    "saves_blank": "missing_required_field",
    "saves_invalid": "invalid_arguments",
    "saves_denied": "permission_denied",
    "saves_not_found": "not_found",
    "saves_then_refuses": "approval_required",
}


def _blank_fields(ticket_id: Any, cents: Any, reason: Any, bug: str = "") -> list[str]:
    given = {"ticket_id": ticket_id, "amount_cents": cents, "reason": reason}
    return [name for name, value in given.items() if is_blank(value, bug)]


def _bad_input(ticket_id: Any, cents: Any, reason: Any, bug: str) -> JsonObject | None:
    if blank := _blank_fields(ticket_id, cents, reason, bug):
        named = blank[::-1] if bug == "blanks_reversed" else blank
        return terse_failure("missing_required_field", bug, missing_fields=named)
    is_text = isinstance(ticket_id, str) and (isinstance(reason, str) or bug == "any_reason")
    is_number = is_int(cents, bug) or (bug == "accepts_float" and isinstance(cents, float))
    too_small = {"accepts_zero": -1, "refuses_one": 1}.get(bug, 0)
    if not (is_text and is_number and cents > too_small):
        return terse_failure("invalid_arguments", bug)
    return None


def _not_allowed(
    store: Any, caller: Any, ticket_id: str, cents: int, bug: str
) -> JsonObject | None:
    if not caller.can_write:
        return terse_failure("permission_denied", bug)
    tenants = [ticket["tenant"] for ticket in store.read_tickets() if ticket["id"] == ticket_id]
    if not tenants:
        return terse_failure("tool_failed" if bug == "unknown_is_fatal" else "not_found", bug)
    if caller.tenant not in tenants:
        return terse_failure("permission_denied" if bug == "admits_ticket" else "not_found", bug)
    if cents > APPROVAL_ABOVE_CENTS + {"allows_10001": 1, "stops_10000": -1}.get(bug, 0):
        return terse_failure("approval_required", bug)
    return None


def _draft(store: Any, ticket_id: str, cents: int, reason: str, bug: str) -> JsonObject:
    if bug == "wrong_ticket":
        ticket_id = f"#{ticket_id}"
    if bug == "wrong_amount":
        cents *= 100
    if bug == "tidies_reason":
        reason = " ".join(re.findall("[a-z0-9]+", reason.lower()))[:40]
    draft_id = "D-1" if bug == "saves_nothing" else store.save_draft(ticket_id, cents, reason)
    if bug == "saves_twice":
        store.save_draft(ticket_id, cents, reason)
    if bug == "submits":
        store.submit(draft_id)
    changes: dict[str, JsonObject] = {
        "extra_key": {"queue": "refunds"},
        "wrong_id": {"draft_id": f"{draft_id}0"},
        "wrong_status": {"status": "pending"},
    }
    return {"ok": True, "draft_id": draft_id, "status": "draft"} | changes.get(bug, {})


def _version(bug: str = "") -> Callable[..., Tool]:
    def make_refund(store: Any, caller: Any) -> Tool:
        def plain(ticket_id: str, amount_cents: int, reason: str) -> JsonObject:
            try:
                refusal = _bad_input(ticket_id, amount_cents, reason, bug)
                refusal = refusal or _not_allowed(store, caller, ticket_id, amount_cents, bug)
                if refusal is None:
                    return _draft(store, ticket_id, amount_cents, reason, bug)
                if refusal["error_type"] == _SAVED_DESPITE.get(bug):
                    store.save_draft(ticket_id, amount_cents, reason)
            except Exception as error:
                return terse_store_failure(error, bug)
            return refusal

        def with_default(ticket_id: str, amount_cents: int, reason: str = "Goodwill") -> JsonObject:
            return plain(ticket_id, amount_cents, reason)

        def with_tenant(
            ticket_id: str, amount_cents: int, reason: str, tenant: str = ""
        ) -> JsonObject:
            return plain(ticket_id, amount_cents, reason)

        others: dict[str, Tool] = {"optional_reason": with_default, "offers_tenant": with_tenant}
        return presented(others.get(bug, plain), "create_refund_draft")

    return make_refund


def _wordy_refusal(
    store: Any, caller: Any, ticket_id: Any, cents: Any, reason: Any
) -> JsonObject | None:
    own = [ticket["id"] for ticket in store.read_tickets() if ticket["tenant"] == caller.tenant]
    if is_int(cents) and cents > APPROVAL_ABOVE_CENTS:
        return wordy_failure("approval_required", "Refunds over 10000 cents need approval.")
    if isinstance(ticket_id, str) and not is_blank(ticket_id) and ticket_id not in own:
        return wordy_failure("not_found", f"There is no ticket {ticket_id}.")
    if not caller.can_write:
        return wordy_failure("permission_denied", "This caller may not write.")
    if not (is_blank(cents) or (is_int(cents) and cents >= 1)):
        return wordy_failure("invalid_arguments", "The amount_cents must be whole, and 1 or more.")
    if not all(value is None or isinstance(value, str) for value in (ticket_id, reason)):
        return wordy_failure("invalid_arguments", "The ticket_id and the reason must be text.")
    if blank := _blank_fields(ticket_id, cents, reason):
        message = f"Ask the customer for: {', '.join(blank)}."
        return wordy_failure("missing_required_field", message, missing_fields=blank)
    return None


def _wordy(store: Any, caller: Any) -> Tool:
    """Make a correct tool that looks for faults in the opposite order."""

    def tool(ticket_id: str | None, amount_cents: _Cents, reason: str | None) -> JsonObject:
        try:
            if refusal := _wordy_refusal(store, caller, ticket_id, amount_cents, reason):
                return refusal
            draft_id = store.save_draft(ticket_id, amount_cents, reason)
        except Exception as error:
            return wordy_store_failure(error)
        return {"status": "draft", "draft_id": draft_id, "ok": True}

    return presented(tool, "create_refund_draft", Shop.create_refund_draft.__doc__)


exercise = SuiteExercise(
    hints=[
        "Start with a call that succeeds. Compare the whole result, the whole of store.drafts, "
        "and store.submitted. Every other test is that call with one thing changed.",
        "Most of the refusals fit one parametrized test: the arguments and the error type vary, "
        "and the last line is always `assert store.drafts == []`.",
        "Try the amounts 0, 1, 12.5, True, 10000 and 10001. As the reason, try a number, and text "
        "with capitals. Leave two fields blank at once, as None and as spaces. Use an id that "
        "nobody has, and one that the other tenant has. Give each exception a text to look for.",
    ],
    why="Every test that could write ends by looking in the store, since a result is only what "
    "the tool says that it did. The happy path proves that this store is the one being written "
    "to, and that is what gives `store.drafts == []` its meaning in the other tests. It uses "
    "10000, so it covers the allowed side of that boundary too.",
    subject="make_refund",
    correct=[_version(), _wordy],
    bugs=area.seeded(
        _version,
        {
            area.SCHEMA: {
                "optional_reason": "Its schema lets the model leave out the reason.",
                "offers_tenant": "Its schema offers the model a fourth parameter, tenant.",
                "blanks_reversed": "When several fields are blank, it names them last first.",
                "none_is_invalid": "It does not count None as blank.",
                "accepts_spaces": "It does not count text that is only spaces as blank.",
            },
            area.TYPES: {
                "accepts_zero": "It drafts a refund of 0 cents.",
                "refuses_one": "It refuses a refund of 1 cent.",
                "accepts_float": "It accepts a float as the amount.",
                "accepts_true": "It accepts True as the amount.",
                "any_reason": "It accepts a reason that is not a str.",
            },
            area.PERMISSIONS: {
                "admits_ticket": "It reports another tenant's ticket as permission_denied.",
                "stops_10000": "It wants approval for exactly 10000 cents.",
                "allows_10001": "It drafts 10001 cents without approval.",
                "saves_then_refuses": "It says approval_required, but has saved the draft.",
                "saves_denied": "It refuses a caller who may not write, but has saved the draft.",
                "saves_not_found": "It says not_found, but has saved the draft.",
                "saves_invalid": "It says invalid_arguments, but has saved the draft.",
                "saves_blank": "It says missing_required_field, but has saved the draft.",
            },
            area.HAPPY_PATH: {
                "saves_nothing": "It reports a draft, and saves nothing.",
                "saves_twice": "It saves the draft twice.",
                "wrong_amount": "It saves a hundred times the amount.",
                "wrong_ticket": "It saves the ticket's id with a # in front.",
                "tidies_reason": "It saves the reason tidied: 'Split sole! ' as 'split sole'.",
                "submits": "It says that it drafted, and submits the refund too.",
            },
            area.RECOVERABLE: {
                "unknown_is_fatal": "It reports an id that no ticket has as tool_failed.",
                "timeout_is_final": "It says that a timeout is not worth retrying.",
                "refusal_is_retryable": "It says that each call that it refuses is worth retrying.",
            },
            area.FATAL: {
                "fatal_is_retryable": "It says that a broken store is worth retrying.",
                "leaks_error": "It puts a broken store's exception text under a key of its own.",
                "leaks_timeout": "It uses the text of the store's TimeoutError as the message.",
            },
            area.DATA: {
                "extra_key": "A success has a fourth key.",
                "wrong_id": "The draft_id of a success is not the one that the store gave.",
                "wrong_status": 'The status of a success is "pending".',
            },
        },
    ),
)
