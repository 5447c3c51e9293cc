"""A player that answers from a recording, for as long as the requests are the recorded ones."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import httpx2
from pydantic import BaseModel, ValidationError

from dispatchlab.documents import explain, field_path, read_document
from dispatchlab.errors import InputError
from dispatchlab.sim.clients import Clients
from dispatchlab.sim.outgoing import Outgoing, error_response
from dispatchlab.sim.redaction import MARK, embedded_json
from dispatchlab.sim.script import HttpError
from dispatchlab.sim.wire import APIS, CHAT
from dispatchlab.transcript import JsonObject

_ABSENT: Any = object()


class _Event(BaseModel):
    """One event of a recorded stream."""

    event: str = ""
    data: Any

    def encode(self) -> str:
        data = self.data if isinstance(self.data, str) else json.dumps(self.data)
        return (f"event: {self.event}\n" if self.event else "") + f"data: {data}\n\n"


class _Exchange(BaseModel):
    """One recorded request and its response."""

    path: str
    request: Any
    status: int | None = None
    headers: dict[str, str] = {}
    body: Any = None
    events: list[_Event] = []
    text: str = ""


class _Recording(BaseModel):
    """The contents of a recording's file."""

    format: Literal["dispatchlab.recording/1"]
    exchanges: list[_Exchange]


class Replay(Clients):
    """A stand-in for a provider that gives the answers of a recording, in order.

    `recording` is a file that a `Recorder` saved, or its `to_dict()`. A request that differs from
    the recorded one gets a 400 that says where. `[REDACTED]` matches any value.
    """

    def __init__(self, recording: str | os.PathLike[str] | JsonObject) -> None:
        super().__init__()
        data = recording if isinstance(recording, dict) else read_document(Path(recording))
        try:
            self._exchanges = _Recording.model_validate(data).exchanges
        except ValidationError as error:
            origin = "This" if isinstance(recording, dict) else recording
            raise InputError(f"{origin} is not a recording. {explain(error.errors()[0])}") from None
        self._used = 0
        self._divergence: str | None = None

    def assert_finished(self) -> None:
        """Assert that each recorded request was made, and no other."""
        if self._divergence:
            raise AssertionError(self._divergence)
        if self._used < len(self._exchanges):
            raise AssertionError(f"Only {self._used} of {len(self._exchanges)} requests were made.")

    def respond(self, request: httpx2.Request) -> httpx2.Response:
        if problem := self._compare(request):
            message = f"The replay diverged at request {self._used + 1}: {problem}"
            self._divergence = self._divergence or message
            error = HttpError(400, message, code="replay_diverged")
            return error_response(APIS.get(request.url.path, CHAT), error, 0).to_httpx(request)
        exchange = self._exchanges[self._used]
        self._used += 1
        if exchange.body is None:
            text = exchange.text + "".join(event.encode() for event in exchange.events)
        else:
            text = json.dumps(exchange.body)
        outgoing = Outgoing(
            exchange.status or 504, exchange.headers, text.encode(), times_out=not exchange.status
        )
        return outgoing.to_httpx(request)

    def _compare(self, request: httpx2.Request) -> str | None:
        if self._used == len(self._exchanges):
            return "the recording has no more requests."
        recorded = self._exchanges[self._used]
        # A gateway's own prefix, as in /openai/v1/responses, is no part of the conversation.
        if not recorded.path.endswith(request.url.path.removeprefix("/v1")):
            return f"it went to {request.url.path}, and the recorded one to {recorded.path}."
        sent = embedded_json(request.content.decode())
        return next(_differences(recorded.request, sent, ()), None)


def _differences(recorded: Any, sent: Any, path: tuple[str | int, ...]) -> Iterator[str]:
    if isinstance(recorded, str) and isinstance(sent, str):
        if _fits(recorded, sent):
            return
        inner = embedded_json(recorded), embedded_json(sent)
        if None not in inner:
            recorded, sent = inner
    if isinstance(recorded, list) and isinstance(sent, list):
        recorded, sent = dict(enumerate(recorded)), dict(enumerate(sent))
    if isinstance(recorded, dict) and isinstance(sent, dict):
        if any(MARK in str(key) for key in recorded):
            return
        for key in recorded | sent:
            yield from _differences(
                recorded.get(key, _ABSENT), sent.get(key, _ABSENT), (*path, key)
            )
    elif not _is_same_value(recorded, sent):
        yield f"{field_path(path)} was {_shown(recorded)}, and is now {_shown(sent)}."


def _is_same_value(recorded: Any, sent: Any) -> bool:
    if sent is _ABSENT:
        return False
    return bool(recorded == MARK or (type(recorded) is type(sent) and recorded == sent))


def _fits(recorded: str, sent: str) -> bool:
    """Say whether a text is the recorded one, where each redaction mark stands for anything."""
    if MARK not in recorded:
        return recorded == sent
    first, *middle, last = recorded.split(MARK)
    position = len(first)
    for part in middle:
        if (found := sent.find(part, position)) < 0:
            return False
        position = found + len(part)
    return sent.startswith(first) and sent[position:].endswith(last)


def _shown(value: Any) -> str:
    return "absent" if value is _ABSENT else json.dumps(value, ensure_ascii=False)[:300]
