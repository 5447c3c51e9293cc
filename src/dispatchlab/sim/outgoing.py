"""An HTTP response, the same in process and over a socket."""

import json
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dispatchlab.sim.http_libraries import library_of
from dispatchlab.sim.script import HttpError
from dispatchlab.sim.wire import Api
from dispatchlab.sim.wire.delivery import Delivery
from dispatchlab.transcript import JsonObject

if TYPE_CHECKING:
    import httpx2


@dataclass(frozen=True)
class Outgoing:
    """An HTTP response that is ready to be sent.

    Attributes:
        times_out: Whether the client should be left to time out instead.
    """

    status: int
    headers: dict[str, str]
    content: bytes
    times_out: bool = False

    def to_httpx(self, request: "httpx2.Request") -> "httpx2.Response":
        """Answer a request in the types of the HTTP library that made it."""
        http = library_of(type(request))
        if self.times_out:
            raise http.ReadTimeout("Simulated timeout.", request=request)
        response: httpx2.Response = http.Response(
            self.status, headers=self.headers, content=self.content
        )
        return response


def json_response(body: JsonObject) -> Outgoing:
    """Build the response that carries some JSON which is not a model's reply."""
    return Outgoing(200, {"content-type": "application/json"}, json.dumps(body).encode())


def reply_response(api: Api, delivery: Delivery, body: JsonObject, *, is_cut: bool) -> Outgoing:
    """Build the response that carries a reply, as a stream if the request asked for one."""
    headers = _headers(api, delivery.serial)
    if not delivery.request.get("stream"):
        content = json.dumps(body).encode()
        return Outgoing(200, headers, content[: len(content) // 2] if is_cut else content)
    events = api.events(delivery)
    if is_cut:
        # The last three events at most are the ending, so this always loses all of it.
        events = events[: max(1, min(len(events) - 3, len(events) // 2 + 1))]
    return Outgoing(200, headers | {"content-type": "text/event-stream"}, "".join(events).encode())


def error_response(api: Api, error: HttpError, serial: int) -> Outgoing:
    """Build the response that carries an error, in the API's own format."""
    headers = _headers(api, serial)
    if error.retry_after is not None:
        headers["retry-after"] = str(math.ceil(error.retry_after))
        headers["retry-after-ms"] = str(round(error.retry_after * 1000))
    body = api.error(error.status, error.message, error.kind, error.param, error.code)
    return Outgoing(error.status, headers, json.dumps(body).encode())


def _headers(api: Api, serial: int) -> dict[str, str]:
    return {"content-type": "application/json", api.request_id_header: f"req_sim{serial}"}
