"""A bot and a judge that are models, behind an OpenAI-compatible base URL."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from dispatchlab.agent import ChatAdapter, TruncatedReply, TurnLimitReached, run_loop
from dispatchlab.agent.registry import Tool, Tools
from dispatchlab.errors import InputError
from dispatchlab.evals.blame import ProviderError, described, is_providers_fault
from dispatchlab.evals.event_loop import Caller
from dispatchlab.evals.judges import Judge, prompt_for, read_answer
from dispatchlab.evals.trials import Bot
from dispatchlab.transcript import JsonObject

__all__ = ["model_bot", "model_judge"]

REQUEST_SECONDS = 120
OPENAI_HOST = "api.openai.com"
_NEEDED_HEADERS = {
    "accept", "accept-encoding", "connection", "content-length", "content-type", "host",
    "user-agent",
}  # fmt: skip


class BadRequest(Exception):
    """The provider refused a request for what was in it, which is the bot's own failure."""


def model_bot(url: str, model: str, api_key: str = "") -> Bot:
    """Make a bot that runs the finished loop on a model behind an OpenAI-compatible base URL."""
    client = _client(url, api_key)

    def bot(messages: list[JsonObject], tools: Tools) -> str:
        plain = {name: _blocking(tool) for name, tool in tools.items()}
        with _without_the_key(api_key):
            return run_loop(client, messages, plain, model=model)

    return bot


def model_judge(url: str, model: str, api_key: str = "") -> Judge:
    """Make a judge that asks a model behind an OpenAI-compatible base URL."""
    client = _client(url, api_key)

    def judge(question: str, messages: list[JsonObject]) -> tuple[bool, str]:
        with _without_the_key(api_key):
            sent = client.chat.completions.create(
                model=model, messages=prompt_for(question, messages)
            )
            reply = ChatAdapter().read(sent.to_dict(warnings=False))
        if reply.finish == "content_filter":
            raise ValueError(f"it refused to answer: {reply.text[:200]!r}")
        return read_answer(reply.text)

    return judge


def _client(url: str, api_key: str) -> Any:
    import openai

    try:
        address = urlsplit(url)
        is_valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("The URL should look like http://127.0.0.1:8080/v1.")
    key = api_key or "none"

    def keep_the_account_private(request: Any) -> None:
        # From the environment, the SDK adds an organisation, a project and any custom headers.
        if request.url.host == OPENAI_HOST:
            return
        is_as_given = request.url.host == address.hostname and "authorization" in request.headers
        for name in set(request.headers.keys()) - _NEEDED_HEADERS:
            del request.headers[name]
        if is_as_given:
            request.headers["authorization"] = f"Bearer {key}"

    http = openai.DefaultHttpxClient(event_hooks={"request": [keep_the_account_private]})
    return openai.OpenAI(base_url=url, api_key=key, timeout=REQUEST_SECONDS, http_client=http)


@contextlib.contextmanager
def _without_the_key(api_key: str) -> Iterator[None]:
    """Take the key out of any error. Some providers quote it, and the error is saved."""
    try:
        yield
    except Exception as error:
        is_providers = is_providers_fault(error)
        if isinstance(error, TurnLimitReached | TruncatedReply) and not is_providers:
            raise
        text = described(error).replace(api_key, "[REDACTED]") if api_key else described(error)
        if getattr(error, "status_code", None) and not is_providers:
            raise BadRequest(text) from None
        raise ProviderError(text) from None


def _blocking(tool: Tool) -> Tool:
    """Make a plain function of a tool that may be async, for the plain loop."""

    @functools.wraps(tool)
    def wait_for(**arguments: Any) -> Any:
        return Caller().call(functools.partial(tool, **arguments))

    return wait_for
