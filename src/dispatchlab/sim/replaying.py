"""A player that answers from a recording, for as long as the requests are the recorded ones."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import httpx2
from pydantic import BaseModel, ValidationError

from dispatchlab.documents import explain, read_document
from dispatchlab.errors import InputError
from dispatchlab.sim import conversation_replay
from dispatchlab.sim.clients import Clients
from dispatchlab.sim.comparing import Comparison
from dispatchlab.sim.conversation_replay import ConversationPlayer, diverged
from dispatchlab.sim.outgoing import Outgoing, error_response
from dispatchlab.sim.redaction import embedded_json
from dispatchlab.sim.wire import APIS, CHAT
from dispatchlab.transcript import JsonObject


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

    A request that differs from the recorded one gets a 400 that says where. `[REDACTED]` matches
    any value.

    Args:
        recording: A file that a `Recorder` or `dispatchlab convert` saved, or the same as a dict.
        ignore: What may differ. A name such as "timestamp" is that field at any depth, and the
            value after "timestamp:" in any text. A path such as "messages[1].content" is one
            field, and "system" is the system prompt. A compiled pattern is any text that it finds.
    """

    def __init__(
        self,
        recording: str | os.PathLike[str] | JsonObject,
        *,
        ignore: Iterable[str | re.Pattern[str]] = (),
    ) -> None:
        super().__init__()
        data = recording if isinstance(recording, dict) else read_document(Path(recording))
        is_from_a_log = isinstance(data, dict) and data.get("format") == conversation_replay.FORMAT
        kind = ConversationPlayer if is_from_a_log else _RecordingPlayer
        try:
            self._player = kind(data, Comparison(ignore))
        except ValidationError as error:
            origin = "This" if isinstance(recording, dict) else recording
            raise InputError(f"{origin} is not a recording. {explain(error.errors()[0])}") from None

    def assert_finished(self) -> None:
        """Assert that each recorded request was made, and no other."""
        player = self._player
        if player.divergence:
            raise AssertionError(player.divergence)
        if player.used < player.total:
            raise AssertionError(f"Only {player.used} of {player.total} requests were made.")

    def respond(self, request: httpx2.Request) -> httpx2.Response:
        return self._player.answer(request.url.path, request.content).to_httpx(request)


class _RecordingPlayer:
    """The player of a recording, which sends each response just as it was received.

    Attributes:
        divergence: How the first request that differed did so.
    """

    def __init__(self, data: Any, comparison: Comparison) -> None:
        self._exchanges = _Recording.model_validate(data).exchanges
        self._comparison = comparison
        self.used, self.total = 0, len(self._exchanges)
        self.divergence: str | None = None

    def answer(self, path: str, raw: bytes) -> Outgoing:
        if problem := self._compare(path, raw):
            error = diverged(self.used + 1, problem)
            self.divergence = self.divergence or error.message
            return error_response(APIS.get(path, CHAT), error, 0)
        exchange = self._exchanges[self.used]
        self.used += 1
        if exchange.body is None:
            text = exchange.text + "".join(event.encode() for event in exchange.events)
        else:
            text = json.dumps(exchange.body)
        return Outgoing(
            exchange.status or 504, exchange.headers, text.encode(), times_out=not exchange.status
        )

    def _compare(self, path: str, raw: bytes) -> str | None:
        if self.used == self.total:
            return "the recording has no more requests."
        recorded = self._exchanges[self.used]
        # A gateway's own prefix, as in /openai/v1/responses, is no part of the conversation.
        if not recorded.path.endswith(path.removeprefix("/v1")):
            return f"it went to {path}, and the recorded one to {recorded.path}."
        sent = embedded_json(raw.decode())
        return next(self._comparison.differences(recorded.request, sent), None)
