from random import Random
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt, draw, require, same, show

exercise = Exercise(
    hints=[
        "Refuse first. Then build the four keys that every failure has, and add the fifth only "
        "if there is something to put in it.",
        "`retryable` is the result of one comparison. `message.strip()` is empty for a blank "
        "message, and `list(missing_fields)` makes a list of a tuple.",
    ],
    why="`retryable` is worked out from the type, so no two tools can disagree about it. A "
    "misspelt type raises, because that is a programmer's mistake: it should fail a test, and "
    "never reach the model.",
)

_TYPES = (
    "timeout", "missing_required_field", "invalid_arguments", "not_found", "approval_required",
    "permission_denied", "tool_failed",
)  # fmt: skip
_UNKNOWN_TYPES = (
    "out_of_stock", "invalid_call", "time_out", "Timeout", "NOT_FOUND", "not found", "not-found",
    "timeout ", " timeout", "timeout_error", "read_timeout", "time", "found", "", None,
)  # fmt: skip
_ODD_MESSAGES = ("?", "0", "None", "靴", "A timeout: please retry.", "Do not try again.")
_FIELDS = (
    "ticket_id", "reason", "amount_cents", "order_id", "size", "email", "query", "postcode",
    "colour", "street", "name", "phone",
)  # fmt: skip
_FIELD_LISTS = (
    ("ticket_id",),
    ("ticket_id", "amount_cents", "reason"),
    ("reason", "size", "reason", "reason"),
    ("Order ID", " size ", "order id", "street, town", "ok", "message"),
    ("",),
    _FIELDS * 5,
)


def _message(rng: Random) -> str:
    return f"Ask about order {draw.order_id(rng)}."


def _try(tool_failure: Any, error_type: str | None, *others: object) -> Outcome:
    given = f"We called tool_failure({', '.join(map(show, (error_type, *others)))})."
    # An equal string that is not the same object, so that comparing with `is` shows.
    rebuilt = error_type and "".join(list(error_type))
    return attempt(given, tool_failure, rebuilt, *others)


def _result(outcome: Outcome) -> dict[str, Any]:
    result: dict[str, Any] = outcome.returned()
    require(isinstance(result, dict), f"{outcome.given}\nIt returned {show(result)}, not a dict.")
    return result


def _is_failure(outcome: Outcome, error_type: str, message: str, advice: str, **extra: Any) -> None:
    """Hold the result to all but the value of `retryable`, which has a rule of its own."""
    retryable = _result(outcome).get("retryable", error_type == "timeout")
    expected = {"ok": False, "error_type": error_type, "message": message, "retryable": retryable}
    outcome.equals(expected | extra, advice)


@exercise.rule("Every failure has the same four keys", cases=_TYPES)
def shape(tool_failure: Any, rng: Random, error_type: str) -> None:
    advice = "There are four keys, and the type and the message are passed on as they were given."
    for message in (_message(rng), *_ODD_MESSAGES, draw.text(rng), draw.awkward_text(rng)):
        _is_failure(_try(tool_failure, error_type, message), error_type, message, advice)

    message, later = _message(rng), _message(rng)
    first = _try(tool_failure, error_type, message)
    _try(tool_failure, error_type, later)
    _is_failure(first, error_type, message, "A later call changed it. Do the two share a dict?")
    first.value["message"] = later
    advice = "We had changed the result of the same call before. Do you keep it and use it again?"
    _is_failure(_try(tool_failure, error_type, message), error_type, message, advice)


@exercise.rule("Only a timeout is retryable", cases=_TYPES)
def retryable(tool_failure: Any, rng: Random, error_type: str) -> None:
    expected = error_type == "timeout"
    calls = [(_message(rng),), (_message(rng), ["reason"]), *((odd,) for odd in _ODD_MESSAGES)]
    for arguments in calls:
        outcome = _try(tool_failure, error_type, *arguments)
        require(
            same(_result(outcome).get("retryable"), expected),
            f"{outcome.given}\nIt returned {show(outcome.value)}.\n"
            f"retryable should be {expected}. Does it depend on the type, and on nothing else?",
        )


@exercise.rule("Missing fields are listed when there are any", cases=[list, tuple])
def missing_fields(tool_failure: Any, rng: Random, container: type) -> None:
    for error_type in _TYPES:
        message = _message(rng)
        for names in _FIELD_LISTS:
            outcome = _try(tool_failure, error_type, message, container(names))
            advice = "Whatever the type, missing_fields is a list of every name, just as given."
            _is_failure(outcome, error_type, message, advice, missing_fields=list(names))
        advice = "With no fields to list, leave that key out, whatever an earlier call had."
        for nothing in ((container(),), ()):
            outcome = _try(tool_failure, error_type, message, *nothing)
            _is_failure(outcome, error_type, message, advice)
        message = draw.awkward_text(rng)
        outcome = _try(tool_failure, error_type, message, container(["reason"]))
        advice = "The other four keys are the same with missing fields as without."
        _is_failure(outcome, error_type, message, advice, missing_fields=["reason"])


@exercise.rule("A useless failure is refused", cases=[(), (["reason"],)])
def useless(tool_failure: Any, rng: Random, fields: tuple[list[str], ...]) -> None:
    for unknown in (*_UNKNOWN_TYPES, f"{draw.tool_name(rng)}_failed"):
        outcome = _try(tool_failure, unknown, _message(rng), *map(list, fields))
        outcome.raised(ValueError, "Is exactly that type in ERROR_TYPES?")
    for error_type in _TYPES:
        for message in ("", " ", " " * rng.randint(2, 5), " " * 120):
            outcome = _try(tool_failure, error_type, message, *map(list, fields))
            outcome.raised(ValueError, "A blank message tells the model nothing.")
