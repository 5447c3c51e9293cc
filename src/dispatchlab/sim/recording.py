"""A recorder for the traffic of a real SDK client, which a test can then replay."""

import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import httpx2

from dispatchlab.documents import write_atomically
from dispatchlab.sim.http_libraries import library_in_use, library_of
from dispatchlab.sim.redaction import embedded_json, redact
from dispatchlab.transcript import JsonObject

FORMAT = "dispatchlab.recording/1"
_KEY_HEADERS = ("authorization", "x-api-key", "api-key")
_KEPT_HEADERS = ("content-type", "retry-after", "retry-after-ms", "x-should-retry")


class Recorder(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """A transport that passes each request on to `through` and keeps a copy.

    `through` is another transport or a `Simulator`. Values of the JSON fields named in `redact`
    are left out of the recording, and so are API keys and request headers. Beside `openai` 1.x,
    give it a transport from `httpx`, which that version uses.
    """

    def __init__(self, through: Any, *, redact: Collection[str] = ()) -> None:
        self._through = through
        self._fields = [redact] if isinstance(redact, str) else list(redact)
        self._keys: set[str] = set()
        self._exchanges: list[JsonObject] = []

    def http_client(self) -> Any:
        """Make a client for the `http_client` option of `OpenAI` or `Anthropic`."""
        return self._library().Client(transport=self)

    def async_http_client(self) -> Any:
        """Make a client for the `http_client` option of `AsyncOpenAI` or `AsyncAnthropic`."""
        return self._library().AsyncClient(transport=self)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        exchange = self._begin(request)
        response: httpx2.Response = self._transport(request).handle_request(request)
        response.read()
        return _finish(exchange, response)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        exchange = self._begin(request)
        response: httpx2.Response = await self._transport(request).handle_async_request(request)
        await response.aread()
        return _finish(exchange, response)

    def to_dict(self) -> JsonObject:
        """Return the recording, with its secrets taken out."""
        return {"format": FORMAT, "exchanges": redact(self._exchanges, self._fields, self._keys)}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the recording to a JSON file, with its secrets taken out."""
        write_atomically(Path(path), json.dumps(self.to_dict(), indent=1) + "\n")

    def _library(self) -> Any:
        is_simulator = hasattr(self._through, "respond")
        return library_in_use() if is_simulator else library_of(type(self._through))

    def _transport(self, request: httpx2.Request) -> Any:
        if hasattr(self._through, "respond"):
            return library_of(type(request)).MockTransport(self._through.respond)
        return self._through

    def _begin(self, request: httpx2.Request) -> JsonObject:
        sent = (request.headers[name] for name in _KEY_HEADERS if name in request.headers)
        self._keys.update(value.removeprefix("Bearer ") for value in sent)
        body = embedded_json(request.read().decode(errors="replace"))
        # With no status, the request got no answer, and the replay times out.
        self._exchanges.append({"path": request.url.path, "request": body})
        return self._exchanges[-1]


def _finish(exchange: JsonObject, response: httpx2.Response) -> httpx2.Response:
    exchange["status"] = response.status_code
    exchange["headers"] = {k: v for k, v in response.headers.items() if k in _KEPT_HEADERS}
    if "event-stream" in response.headers.get("content-type", ""):
        blocks = response.text.replace("\r\n", "\n").split("\n\n")
        exchange["events"] = [event for block in blocks if (event := _event(block))]
    elif (body := embedded_json(response.text)) is not None:
        exchange["body"] = body
    else:
        exchange["text"] = response.text
    return response


def _event(block: str) -> JsonObject | None:
    lines = [line.partition(":") for line in block.split("\n")]
    data = "\n".join(value.removeprefix(" ") for name, _, value in lines if name == "data")
    names = {name: value.strip() for name, _, value in lines if name == "event"}
    return {**names, "data": embedded_json(data) or data} if data else None
