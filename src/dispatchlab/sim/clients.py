"""Real SDK clients whose requests never leave the process."""

import inspect
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from dispatchlab.sim.http_libraries import library_for
from dispatchlab.sim.sdk_internals import without_sleep

if TYPE_CHECKING:
    import httpx2

# Loopback, so that a copy of a client with another transport still reaches no provider.
_ORIGIN = "http://127.0.0.1:9"


class Clients(ABC):
    """The base of anything that hands out real SDK clients and answers them in process.

    Each method takes the SDK's own options, such as `max_retries`.

    Attributes:
        waits: The seconds of each wait before a retry. The SDKs retry as usual, but do not sleep.
    """

    def __init__(self) -> None:
        self.waits: list[float] = []

    @abstractmethod
    def respond(self, request: "httpx2.Request") -> "httpx2.Response":
        """Answer one request. This is the handler behind an `httpx2.MockTransport`."""

    def openai(self, **options: Any) -> Any:
        """Make an `openai.OpenAI` client whose requests come here."""
        import openai

        return self._client(openai.OpenAI, {"base_url": f"{_ORIGIN}/v1", **options})

    def async_openai(self, **options: Any) -> Any:
        """Make an `openai.AsyncOpenAI` client whose requests come here."""
        import openai

        return self._client(openai.AsyncOpenAI, {"base_url": f"{_ORIGIN}/v1", **options})

    def anthropic(self, **options: Any) -> Any:
        """Make an `anthropic.Anthropic` client whose requests come here."""
        import anthropic

        return self._client(anthropic.Anthropic, _without_tracing(anthropic.Anthropic) | options)

    def async_anthropic(self, **options: Any) -> Any:
        """Make an `anthropic.AsyncAnthropic` client whose requests come here."""
        import anthropic

        return self._client(
            anthropic.AsyncAnthropic, _without_tracing(anthropic.Anthropic) | options
        )

    def _client(self, sdk_class: type, options: dict[str, Any]) -> Any:
        library = library_for(sdk_class.__module__.partition(".")[0])
        is_async = sdk_class.__name__.startswith("Async")
        http_class = library.AsyncClient if is_async else library.Client
        http = http_class(transport=library.MockTransport(self.respond), trust_env=False)
        defaults = {"api_key": "no-key-needed", "base_url": _ORIGIN, "http_client": http}
        return without_sleep(sdk_class, self.waits)(**defaults | options)


def _without_tracing(sdk_class: type) -> dict[str, Any]:
    """Return the option that turns the SDK's spans off, if this version makes any."""
    has_tracing = "open_telemetry" in inspect.signature(sdk_class).parameters
    return {"open_telemetry": False} if has_tracing else {}
