from random import Random
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt, require, same, show, word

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

_FINAL = (
    "missing_required_field", "invalid_arguments", "not_found", "approval_required",
    "permission_denied", "tool_failed",
)  # fmt: skip


def _try(tool_failure: Any, *arguments: object) -> Outcome:
    given = f"We called tool_failure({', '.join(map(repr, arguments))})."
    return attempt(given, tool_failure, *arguments)


def _holds(outcome: Outcome, key: str, expected: object, advice: str = "") -> None:
    result = outcome.returned()
    said = f"{outcome.given}\nIt returned {show(result)}."
    require(isinstance(result, dict), f"{said}\nIt should return a dict.")
    require(same(result.get(key), expected), f"{said}\n{key} should be {expected!r}. {advice}")


def _has_four_keys(outcome: Outcome, advice: str) -> None:
    _holds(outcome, "ok", False)
    require(
        set(outcome.value) == {"ok", "error_type", "message", "retryable"},
        f"{outcome.given}\nIt returned {show(outcome.value)}.\n"
        f"The keys should be ok, error_type, message and retryable. {advice}",
    )


@exercise.rule("Every failure has the same four keys")
def shape(tool_failure: Any, rng: Random) -> None:
    for error_type in ("timeout", *_FINAL):
        message = f"Ask about {word(rng)}. "
        outcome = _try(tool_failure, error_type, message)
        _has_four_keys(outcome, "Is one misspelt, or added when it is not needed?")
        _holds(outcome, "error_type", error_type)
        _holds(outcome, "message", message, "Pass it on as it was given.")


@exercise.rule("Only a timeout is retryable")
def retryable(tool_failure: Any, rng: Random) -> None:
    for error_type in ("timeout", *_FINAL):
        outcome = _try(tool_failure, error_type, word(rng))
        advice = "Could the very same call work next time?"
        _holds(outcome, "retryable", error_type == "timeout", advice)


@exercise.rule("Missing fields are listed when there are any")
def missing_fields(tool_failure: Any, rng: Random) -> None:
    names = sorted((word(rng) for _ in range(3)), reverse=True)
    for error_type in ("missing_required_field", "invalid_arguments"):
        for given in (list(names), tuple(names), names[:1]):
            expected, message = list(given), word(rng)
            outcome = _try(tool_failure, error_type, message, given)
            _holds(outcome, "missing_fields", expected, "It is a list, in the order given.")
            for key, value in {"ok": False, "error_type": error_type, "message": message}.items():
                _holds(outcome, key, value)
            _holds(outcome, "retryable", False)
        outcome = _try(tool_failure, error_type, word(rng), [])
        _has_four_keys(outcome, "With no fields to list, leave that key out.")


@exercise.rule("A useless failure is refused")
def useless(tool_failure: Any, rng: Random) -> None:
    for error_type in (word(rng), "time_out", "Timeout", ""):
        _try(tool_failure, error_type, word(rng)).raised(ValueError, "Is that in ERROR_TYPES?")
    for message in ("", " " * rng.randint(1, 4)):
        outcome = _try(tool_failure, rng.choice(_FINAL), message)
        outcome.raised(ValueError, "A blank message tells the model nothing.")
