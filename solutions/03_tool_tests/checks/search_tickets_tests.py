from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from dispatchlab.checking import SuiteExercise
from dispatchlab.shop import Shop
from dispatchlab.shop.shop import MAX_SEARCH_LIMIT
from dispatchlab.transcript import JsonObject

from . import _areas as area
from ._tools import (
    PUBLIC_FIELDS,
    Tool,
    is_blank,
    is_int,
    presented,
    terse_failure,
    terse_store_failure,
    wordy_failure,
    wordy_store_failure,
)

_Limit = Annotated[Any, Field(json_schema_extra={"minimum": 1, "maximum": MAX_SEARCH_LIMIT})]


def _refusal(query: Any, limit: Any, bug: str) -> JsonObject | None:
    if is_blank(query, bug):
        fields = ["query", "limit"] if bug == "names_the_limit" else ["query"]
        return terse_failure("missing_required_field", bug, missing_fields=fields)
    is_text = isinstance(query, str) or bug == "any_query"
    lowest = {"accepts_zero": 0, "refuses_one": 2}.get(bug, 1)
    highest = MAX_SEARCH_LIMIT + {"accepts_21": 1, "refuses_20": -1}.get(bug, 0)
    if not (is_text and is_int(limit, bug) and lowest <= limit <= highest):
        return terse_failure("invalid_arguments", bug)
    return None


def _matches(ticket: JsonObject, query: str, bug: str = "") -> bool:
    fields = {"subject_only": ["subject"], "body_only": ["body"]}.get(bug, ["subject", "body"])
    fold = str if bug == "case_matters" else str.casefold
    texts = [fold(ticket[field]) for field in fields]
    if bug == "whole_text_only":
        return fold(query) in texts
    return bug == "ignores_query" or any(fold(query) in text for text in texts)


def _listing(found: list[JsonObject], limit: int, bug: str) -> JsonObject:
    if bug == "no_match_fails" and not found:
        return terse_failure("not_found", bug, tickets=[])
    if len(found) > limit:
        found = found[: {"ignores_limit": len(found), "one_short": limit - 1}.get(bug, limit)]
    fields = PUBLIC_FIELDS[:-1] if bug == "drops_status" else PUBLIC_FIELDS
    tickets = [{field: ticket[field] for field in fields} for ticket in found]
    if bug == "extra_field" and tickets:
        tickets[-1]["source"] = "helpdesk"
    return {"ok": bug != "never_ok", "tickets": tickets}


def _version(bug: str = "") -> Callable[..., Tool]:
    def make_search(store: Any, caller: Any) -> Tool:
        def with_tenant(query: str, limit: int = 5, tenant: str = "") -> JsonObject:
            if bug == "any_limit" and not isinstance(limit, int):
                limit = 5
            if refusal := _refusal(query, limit, bug):
                return refusal
            if bug == "needs_write" and not caller.can_write:
                return terse_failure("permission_denied", bug)
            try:
                tickets = store.read_tickets()
            except Exception as error:
                if not (bug == "hides_timeout" and isinstance(error, TimeoutError)):
                    return terse_store_failure(error, bug)
                tickets = []
            tenant = tenant or ("north" if bug == "always_north" else caller.tenant)
            own = [t for t in tickets if t["tenant"] == tenant or bug == "all_tenants"]
            return _listing([t for t in own if _matches(t, str(query), bug)], limit, bug)

        def with_default(query: str = "", limit: int = 5) -> JsonObject:
            return with_tenant(query, limit)

        def plain(query: str, limit: int = 5) -> JsonObject:
            return with_tenant(query, limit)

        others: dict[str, Tool] = {"offers_tenant": with_tenant, "optional_query": with_default}
        return presented(others.get(bug, plain), "search_tickets")

    return make_search


def _wordy(store: Any, caller: Any) -> Tool:
    """Make a correct tool that looks for faults, and lists tickets, in the opposite order."""

    def tool(query: str | None, limit: _Limit = 5) -> JsonObject:
        try:
            own = [ticket for ticket in store.read_tickets() if ticket["tenant"] == caller.tenant]
        except Exception as error:
            return wordy_store_failure(error)
        if not (is_int(limit) and 1 <= limit <= MAX_SEARCH_LIMIT):
            return wordy_failure("invalid_arguments", "The limit is from 1 to 20.")
        if is_blank(query):
            message = "Which query does the customer have?"
            return wordy_failure("missing_required_field", message, missing_fields=["query"])
        if not isinstance(query, str):
            return wordy_failure("invalid_arguments", "The query must be text.")
        found = [ticket for ticket in reversed(own) if _matches(ticket, query)]
        tickets = [{field: ticket[field] for field in reversed(PUBLIC_FIELDS)} for ticket in found]
        return {"tickets": tickets[:limit], "ok": True}

    return presented(tool, "search_tickets", Shop.search_tickets.__doc__)


exercise = SuiteExercise(
    hints=[
        "Plan the store first. It needs a ticket that matches only in its subject, one that "
        "matches only in its body, one that does not match, and a match that belongs to the "
        "other tenant. Then compare the set of ids found with the set that you expect.",
        'agent.tool_schema(tool)["parameters"] has "properties" and "required". Try each kind of '
        'blank query, and a number. As the limit, try 0, 1, 20, 21, True and "5", and ask for '
        'fewer tickets than match. Search as Caller("south", can_write=False) too.',
        'Set store.error = TimeoutError("hunter2") in one test, and OSError("hunter2") in '
        'another. Use assert_failed on both, and look for "hunter2" in str(result).',
    ],
    why="Each ticket in the store is there to expose one mistake, so a single comparison of ids "
    "catches several bugs. The ids are compared as a set, because their order is not promised. "
    "The fields are compared with the four that are allowed, which also catches the leak of a "
    "field that nobody thought to name.",
    subject="make_search",
    correct=[_version(), _wordy],
    bugs=area.seeded(
        _version,
        {
            area.SCHEMA: {
                "offers_tenant": "It has a third parameter, which lets the model pick the tenant.",
                "optional_query": "Its schema lets the model leave out the query.",
                "accepts_spaces": "It searches for a query that is only spaces.",
                "accepts_empty": "It searches for an empty query.",
                "none_is_invalid": "It reports a query of None as invalid_arguments.",
                "names_the_limit": "For a blank query, missing_fields lists the limit as well.",
            },
            area.TYPES: {
                "accepts_zero": "It accepts a limit of 0.",
                "refuses_one": "It refuses a limit of 1.",
                "refuses_20": "It refuses a limit of 20.",
                "accepts_21": "It accepts a limit of 21.",
                "accepts_true": "It accepts True as a limit.",
                "any_limit": 'It takes a limit of another type, such as "3" or 2.5, to mean 5.',
                "any_query": "It accepts a query that is not a str.",
            },
            area.PERMISSIONS: {
                "all_tenants": "It finds the tickets of every tenant.",
                "always_north": "It searches north's tickets, whoever the caller is.",
                "needs_write": "It refuses a caller who may not write.",
            },
            area.HAPPY_PATH: {
                "ignores_query": "It returns tickets that do not match.",
                "subject_only": "It misses a ticket that matches only in its body.",
                "body_only": "It misses a ticket that matches only in its subject.",
                "case_matters": "It misses a match whose capital letters differ.",
                "whole_text_only": "It misses a subject or body that holds more than the query.",
                "ignores_limit": "It returns every match, whatever the limit.",
                "one_short": "When more tickets match than the limit, it returns one too few.",
                "never_ok": "It lists the right tickets, but ok is False.",
                "no_match_fails": "It reports a search with no match as a failure.",
            },
            area.RECOVERABLE: {
                "hides_timeout": "It reports a timeout as a search with no match.",
                "timeout_is_final": "It says that a timeout is not worth retrying.",
                "refusal_is_retryable": "It says that blank or invalid input is worth retrying.",
            },
            area.FATAL: {
                "fatal_is_retryable": "It says that a broken store is worth retrying.",
                "leaks_error": "It puts a broken store's exception text under a key of its own.",
                "leaks_timeout": "It uses the text of the store's TimeoutError as the message.",
            },
            area.DATA: {
                "extra_field": "The last ticket in the list has a fifth field.",
                "drops_status": "Each ticket comes without its status.",
            },
        },
    ),
)
