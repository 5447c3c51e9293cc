"""The HTTP server for a simulator, which listens on loopback only."""

import asyncio
import contextlib
import contextvars
import json
import socket
import sys
import threading
from collections.abc import Callable, Iterator

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from dispatchlab.errors import InputError
from dispatchlab.sim.journal import Journal
from dispatchlab.sim.limits import MAX_BODY_BYTES
from dispatchlab.sim.models import MODELS_PATH
from dispatchlab.sim.outgoing import Outgoing

HOST = "127.0.0.1"
TIMEOUT_HOLD_SECONDS = 30


def application(handle: Callable[[str, bytes], Outgoing], journal: Journal) -> Starlette:
    """Build an application that answers with `handle(path, body)`, and has /journal."""

    async def answer(request: Request) -> Response:
        raw = bytearray()
        with contextlib.suppress(ClientDisconnect):
            async for chunk in request.stream():
                raw += chunk
                if len(raw) > MAX_BODY_BYTES:
                    break
        outgoing = handle(request.url.path, bytes(raw))
        if outgoing.times_out:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(request.receive(), TIMEOUT_HOLD_SECONDS)
        return Response(outgoing.content, outgoing.status, outgoing.headers)

    async def show_journal(request: Request) -> Response:
        entries = json.dumps([vars(entry) for entry in journal])
        headers = {"x-journal-dropped": str(journal.dropped)}
        return Response(entries, headers=headers, media_type="application/json")

    return Starlette(
        routes=[
            Route("/journal", show_journal),
            Route(MODELS_PATH + "{model:path}", answer),
            Route("/{path:path}", answer, methods=["POST"]),
        ],
        # A web page must not read the journal by pointing its own host name at loopback.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])],
    )


def serving(app: Starlette, port: int) -> contextlib.AbstractContextManager[str]:
    """Serve an application while the block runs, and give its URL."""
    if sys.platform == "emscripten":
        from dispatchlab.tab import serving as without_a_port

        return without_a_port.serving(app, HOST, port)
    return _serving_in_a_thread(app, port)


@contextlib.contextmanager
def _serving_in_a_thread(app: Starlette, port: int) -> Iterator[str]:
    import uvicorn

    try:
        listener = socket.create_server((HOST, port), backlog=1024)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_config=None, lifespan="off", timeout_graceful_shutdown=1)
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
