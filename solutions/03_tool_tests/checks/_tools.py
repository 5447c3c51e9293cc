"""What the tools under test have in common. `store` and `caller` are the learner's own objects."""

from collections.abc import Callable
from typing import Any

from dispatchlab.agent import failure
from dispatchlab.shop import Shop
from dispatchlab.shop.records import Ticket
from dispatchlab.transcript import JsonObject

Tool = Callable[..., JsonObject]
PUBLIC_FIELDS = ("id", "subject", "body", "status")


def presented(tool: Tool, name: str, docstring: str | None) -> Tool:
    """The tool under the name that every version has."""
    tool.__name__ = tool.__qualname__ = name
    tool.__doc__ = docstring
    return tool


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def missing(fields: list[str]) -> JsonObject:
    return failure("missing_required_field", "Something was left blank.") | {
        "missing_fields": fields
    }


def store_failure(error: Exception, bug: str) -> JsonObject:
    """No message says "slow" or "broken": a test may raise that text, and then look for it."""
    if isinstance(error, TimeoutError):
        return failure("timeout", "Please try again.", retryable=bug != "timeout_is_final")
    message = f"Please apologise: {error}" if bug == "leaks_error" else "Please apologise."
    return failure("tool_failed", message, retryable=bug == "fatal_is_retryable")


def through_shop(store: Any, caller: Any, job: Callable[[Shop], JsonObject]) -> JsonObject:
    """Run `job` on a real shop that holds the store's tickets, last first, and save its drafts."""
    shop = Shop(caller.tenant, can_write=caller.can_write)
    try:
        records = [record for record in store.read_tickets() if record["tenant"] == shop.tenant]
        shop.tickets = {}
        for position, record in enumerate(reversed(records)):
            key = str(position) if record["id"] in shop.tickets else record["id"]
            public = {field: record[field] for field in PUBLIC_FIELDS}
            shop.tickets[key] = Ticket(
                **public, tenant=shop.tenant, customer_email="", internal_notes=""
            )
        result = job(shop)
        for draft in shop.drafts:
            result["draft_id"] = store.save_draft(draft.ticket_id, draft.amount_cents, draft.reason)
    except TimeoutError:
        return failure("timeout", "Send that call once more.", retryable=True)
    except Exception:
        return failure("tool_failed", "Hand this over to staff.")
    return result
