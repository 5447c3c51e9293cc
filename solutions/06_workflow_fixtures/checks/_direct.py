"""A client with just enough of the SDK for `agent.run_loop`, which is several times quicker."""

from typing import Any

from dispatchlab.sim.clients import Clients


class RequestRefused(Exception):
    """The provider answered with an error.

    Attributes:
        code: The error's code, such as `no_fixture_matched`.
    """

    def __init__(self, status: int, message: str, code: str | None) -> None:
        super().__init__(f"{status} {message}")
        self.code = code


class DirectClient:
    """A Chat Completions client that hands each request straight to a simulator or a replay."""

    def __init__(self, provider: Clients) -> None:
        self.chat = self.completions = self
        self._provider = provider

    def create(self, **body: object) -> Any:
        import httpx2
        from openai.types.chat import ChatCompletion

        response = self._provider.respond(httpx2.Request("POST", "/v1/chat/completions", json=body))
        reply = response.json()
        if response.is_error:
            error = reply["error"]
            raise RequestRefused(response.status_code, error["message"], error.get("code"))
        return ChatCompletion.model_validate(reply)
