"""A server with no port: what `httpx2` sends to its address is handed to it inside the tab."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterator
from typing import Any
from unittest import mock

import httpx2

from dispatchlab.tab.threads import outside_the_event_loop

_ports = itertools.count(49152)


@contextlib.contextmanager
def serving(app: Any, host: str, port: int) -> Iterator[str]:
    """Have an ASGI application answer at an address while the block runs, and give its URL."""
    port = port or next(_ports)
    send, send_async = (
        httpx2.HTTPTransport.handle_request,
        httpx2.AsyncHTTPTransport.handle_async_request,
    )

    def is_for_the_app(request: httpx2.Request) -> bool:
        return request.url.host in (host, "localhost") and request.url.port == port

    async def answer(request: httpx2.Request) -> httpx2.Response:
        response = await httpx2.ASGITransport(app).handle_async_request(request)
        body = await response.aread()
        return httpx2.Response(response.status_code, headers=response.headers, content=body)

    def route(transport: Any, request: httpx2.Request) -> httpx2.Response:
        if not is_for_the_app(request):
            return send(transport, request)
        with outside_the_event_loop():
            return asyncio.run(answer(request))

    async def route_async(transport: Any, request: httpx2.Request) -> httpx2.Response:
        return await (
            answer(request) if is_for_the_app(request) else send_async(transport, request)
        )

    with (
        mock.patch.object(httpx2.HTTPTransport, "handle_request", route),
        mock.patch.object(httpx2.AsyncHTTPTransport, "handle_async_request", route_async),
    ):
        yield f"http://{host}:{port}"
