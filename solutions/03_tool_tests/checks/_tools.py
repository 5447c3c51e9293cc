"""What the tools under test have in common. `store` and `caller` are the learner's own objects.

Each tool has a terse version, in which the bugs are seeded, and a wordy one. The two share no
wording. Neither says "slow" or "broken": a test may raise that text, and then look for it.
"""

from collections.abc import Callable
from typing import Any

from dispatchlab.agent import failure
from dispatchlab.transcript import JsonObject

Tool = Callable[..., JsonObject]
PUBLIC_FIELDS = ("id", "subject", "body", "status")

_TERSE_MESSAGES = {
    "missing_required_field": "fill gaps",
    "invalid_arguments": "unusable input",
    "not_found": "nothing matches",
    "approval_required": "ask a manager",
    "permission_denied": "viewing only",
    "timeout": "please repeat",
    "tool_failed": "please apologise",
}
_WRONG_ABOUT_RETRYING = {
    "refusal_is_retryable": _TERSE_MESSAGES.keys() - {"timeout", "tool_failed"},
    "timeout_is_final": {"timeout"},
    "fatal_is_retryable": {"tool_failed"},
}


def presented(tool: Tool, name: str, docstring: str | None = None) -> Tool:
    """Give the tool the name that every version has."""
    tool.__name__ = tool.__qualname__ = name
    tool.__doc__ = docstring
    return tool


def is_blank(value: object, bug: str = "") -> bool:
    if value is None:
        return bug != "none_is_invalid"
    if not isinstance(value, str) or value.strip():
        return False
    return bug != ("accepts_spaces" if value else "accepts_empty")


def is_int(value: object, bug: str = "") -> bool:
    return isinstance(value, int) and (bug == "accepts_true" or not isinstance(value, bool))


def terse_failure(error_type: str, bug: str, **extra: Any) -> JsonObject:
    retryable = error_type == "timeout"
    if error_type in _WRONG_ABOUT_RETRYING.get(bug, ()):
        retryable = not retryable
    return failure(error_type, _TERSE_MESSAGES[error_type], retryable=retryable) | extra


def terse_store_failure(error: Exception, bug: str) -> JsonObject:
    if isinstance(error, TimeoutError):
        leak = {"message": str(error)} if bug == "leaks_timeout" else {}
        return terse_failure("timeout", bug, **leak)
    leak = {"detail": str(error)} if bug == "leaks_error" else {}
    return terse_failure("tool_failed", bug, **leak)


def wordy_failure(error_type: str, message: str, **extra: Any) -> JsonObject:
    """Build a failure whose keys are in the opposite order to the usual one."""
    usual = failure(error_type, message, retryable=error_type == "timeout") | extra
    return dict(reversed(usual.items()))


def wordy_store_failure(error: Exception) -> JsonObject:
    if isinstance(error, TimeoutError):
        return wordy_failure("timeout", "Send that call once more.")
    return wordy_failure("tool_failed", "Hand this over to staff.")
