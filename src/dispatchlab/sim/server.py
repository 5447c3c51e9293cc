"""A simulator over HTTP, on loopback only."""

import asyncio
import contextlib
import contextvars
import json
import socket
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from dispatchlab.errors import InputError
from dispatchlab.sim.simulator import MAX_BODY_BYTES

if TYPE_CHECKING:
    from dispatchlab.sim.simulator import Simulator

HOST = "127.0.0.1"
TIMEOUT_HOLD_SECONDS = 30


def application(simulator: "Simulator") -> Starlette:
    async def answer(request: Request) -> Response:
        raw = bytearray()
        with contextlib.suppress(ClientDisconnect):
            async for chunk in request.stream():
                raw += chunk
                if len(raw) > MAX_BODY_BYTES:
                    break
        outgoing = simulator.handle(request.url.path, bytes(raw))
        if outgoing.times_out:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(request.receive(), TIMEOUT_HOLD_SECONDS)
        return Response(outgoing.content, outgoing.status, outgoing.headers)

    async def journal(request: Request) -> Response:
        entries = json.dumps([vars(entry) for entry in simulator.journal])
        headers = {"x-journal-dropped": str(simulator.journal.dropped)}
        return Response(entries, headers=headers, media_type="application/json")

    return Starlette(
        routes=[Route("/journal", journal), Route("/{path:path}", answer, methods=["POST"])],
        # A web page must not read the journal by pointing its own host name at loopback.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])],
    )


@contextlib.contextmanager
def serving(simulator: "Simulator", port: int) -> Iterator[str]:
    try:
        listener = socket.create_server((HOST, port), backlog=1024)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        application(simulator), log_config=None, lifespan="off", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    context = contextvars.copy_context()
    thread = threading.Thread(target=context.run, args=(server.run, [listener]), daemon=True)
    with listener:
        thread.start()
        try:
            yield f"http://{HOST}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
