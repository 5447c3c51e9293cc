"""The question of whose fault an exception is: the bot's, or its provider's."""

import re
from collections.abc import Iterator

from dispatchlab.agent.replies import FailedReply
from dispatchlab.agent.streams import StreamCut

_SDK_ERRORS = {("openai", "APIError"), ("anthropic", "APIError")}
# With these, the provider says that the request itself was wrong or too large.
_BAD_REQUEST = (400, 413, 422)
# Anthropic reports an empty account with a 400, and Gemini a wrong key.
_ABOUT_THE_ACCOUNT = re.compile("credit balance|usage limits|API key not valid|API key expired")


class ProviderError(Exception):
    """The model could not be reached, so the trial says nothing about the bot."""


def is_providers_fault(error: BaseException) -> bool:
    """Say whether an exception, or one that a framework wrapped in it, came from the provider."""
    for cause in _causes(error):
        if isinstance(cause, ProviderError | FailedReply | StreamCut):
            return True
        kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(cause).__mro__}
        # The bare class is what the SDK raises when it has no key.
        if kinds & _SDK_ERRORS or type(cause).__name__ == "OpenAIError":
            is_bad_request = getattr(cause, "status_code", None) in _BAD_REQUEST
            return not is_bad_request or bool(_ABOUT_THE_ACCOUNT.search(str(cause)))
    return False


def described(error: BaseException) -> str:
    """Write an exception as its type and its message."""
    if isinstance(error, BaseExceptionGroup):
        return described(error.exceptions[0])
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen: list[BaseException] = []
    while error is not None and error not in seen:
        seen.append(error)
        yield error
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
