from collections.abc import Callable
from typing import Any

from dispatchlab.agent import failure
from dispatchlab.checking import SuiteExercise
from dispatchlab.shop import Shop
from dispatchlab.shop.shop import MAX_SEARCH_LIMIT
from dispatchlab.transcript import JsonObject

from . import _areas as area
from ._tools import (
    PUBLIC_FIELDS,
    Tool,
    is_blank,
    missing,
    presented,
    store_failure,
    through_shop,
)


def _refusal(query: Any, limit: Any, bug: str) -> JsonObject | None:
    if is_blank(query) and not (bug == "accepts_spaces" and query):
        return missing(["query"])
    is_whole = isinstance(limit, int) if bug == "accepts_true" else type(limit) is int
    lowest = 0 if bug == "accepts_zero" else 1
    highest = MAX_SEARCH_LIMIT + {"accepts_21": 1, "refuses_20": -1}.get(bug, 0)
    if not (isinstance(query, str) and is_whole and lowest <= limit <= highest):
        return failure("invalid_arguments", "An argument cannot be used.")
    return None


def _matches(ticket: JsonObject, query: str, bug: str) -> bool:
    texts = [ticket["subject"]] if bug == "subject_only" else [ticket["subject"], ticket["body"]]
    fold = str if bug == "case_matters" else str.casefold
    return bug == "ignores_query" or any(fold(query) in fold(text) for text in texts)


def _version(bug: str = "") -> Callable[..., Tool]:
    def make_search(store: Any, caller: Any) -> Tool:
        def with_tenant(query: str, limit: int = 5, tenant: str = "") -> JsonObject:
            if refusal := _refusal(query, limit, bug):
                return refusal
            if bug == "needs_write" and not caller.can_write:
                return failure("permission_denied", "You may not search.")
            try:
                tickets = store.read_tickets()
            except Exception as error:
                if not (bug == "hides_timeout" and isinstance(error, TimeoutError)):
                    return store_failure(error, bug)
                tickets = []
            tenant = tenant or ("north" if bug == "always_north" else caller.tenant)
            fields = (*PUBLIC_FIELDS, "internal_notes") if bug == "leaks_notes" else PUBLIC_FIELDS
            found = [
                {field: ticket.get(field) for field in fields}
                for ticket in tickets
                if (ticket["tenant"] == tenant or bug == "all_tenants")
                and _matches(ticket, query, bug)
            ]
            return {"ok": True, "tickets": found if bug == "ignores_limit" else found[:limit]}

        def plain(query: str, limit: int = 5) -> JsonObject:
            return with_tenant(query, limit)

        tool = with_tenant if bug == "offers_tenant" else plain
        return presented(tool, "search_tickets", "Search the caller's tickets.")

    return make_search


def _on_the_shop(store: Any, caller: Any) -> Tool:
    def tool(query: str, limit: int = 5) -> JsonObject:
        return through_shop(store, caller, lambda shop: Shop.search_tickets(shop, query, limit))

    return presented(tool, "search_tickets", Shop.search_tickets.__doc__)


exercise = SuiteExercise(
    hints=[
        "Plan the store first. It needs a ticket that matches only in its subject, one that "
        "matches only in its body, one that does not match, and a match that belongs to the "
        "other tenant. Then compare the set of ids found with the set that you expect.",
        'agent.tool_schema(tool)["parameters"] has "properties" and "required". For the range, '
        "try 0, 1, 20, 21 and True. For the limit, ask for fewer tickets than match. For "
        'permissions, search as Caller("south", can_write=False) too.',
        'Set store.error = TimeoutError() in one test, and store.error = OSError("hunter2") in '
        'another. Use assert_failed on both, and look for "hunter2" in str(result).',
    ],
    why="Each ticket in the store is there to expose one mistake, so a single comparison of ids "
    "catches several bugs. The ids are compared as a set, because their order is not promised. "
    "The fields are compared with the four that are allowed, which also catches the leak of a "
    "field that nobody thought to name.",
    subject="make_search",
    correct=[_version(), _on_the_shop],
    bugs=area.seeded(
        _version,
        {
            area.SCHEMA: {
                "offers_tenant": "It has a third parameter, which lets the model pick the tenant.",
                "accepts_spaces": "It searches for a query that is only spaces.",
            },
            area.TYPES: {
                "accepts_zero": "It accepts a limit of 0.",
                "refuses_20": "It refuses a limit of 20.",
                "accepts_21": "It accepts a limit of 21.",
                "accepts_true": "It accepts True as a limit.",
            },
            area.PERMISSIONS: {
                "all_tenants": "It finds the tickets of every tenant.",
                "always_north": "It searches north's tickets, whoever the caller is.",
                "needs_write": "It refuses a caller who may not write.",
            },
            area.HAPPY_PATH: {
                "ignores_query": "It returns tickets that do not match.",
                "subject_only": "It misses a ticket that matches only in its body.",
                "case_matters": "It misses a match whose capital letters differ.",
                "ignores_limit": "It returns every match, whatever the limit.",
            },
            area.RECOVERABLE: {"hides_timeout": "It reports a timeout as a search with no match."},
            area.FATAL: {
                "fatal_is_retryable": "It says that a broken store is worth retrying.",
                "leaks_error": "It puts a broken store's exception text in the message.",
            },
            area.DATA: {"leaks_notes": "Each ticket comes with its internal notes."},
        },
    ),
)
