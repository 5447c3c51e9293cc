"""The details that each wire format needs in order to send a reply."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Literal, TypeVar

from dispatchlab.transcript import JsonObject, Reply

T = TypeVar("T")
Order = Literal["sequential", "interleaved", "same_index"]

CREATED = 1_772_528_400
CHUNK_SIZE = 8


@dataclass(frozen=True)
class Delivery:
    """One reply that is about to be sent, with the request that it answers.

    Attributes:
        serial: The number of the request, from which the response's ids are made.
        chunk_size: The characters in each piece of a stream.
        order: How a stream arranges the pieces of several calls.
    """

    reply: Reply
    request: JsonObject
    serial: int
    input_tokens: int
    output_tokens: int
    chunk_size: int = CHUNK_SIZE
    order: Order = "sequential"

    def pieces(self, text: str) -> list[str]:
        """Cut a text into the pieces in which it is streamed."""
        return [text[n : n + self.chunk_size] for n in range(0, len(text), self.chunk_size)]

    def merge(self, streams: Iterable[list[T]]) -> list[T]:
        """Join the events of several calls into one stream."""
        if self.order == "interleaved":
            return [event for row in zip_longest(*streams) for event in row if event is not None]
        return list(chain.from_iterable(streams))


def named_events(events: Iterable[JsonObject]) -> list[str]:
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]


def openai_error(
    status: int, message: str, kind: str | None, param: str | None, code: str | None
) -> JsonObject:
    if status == 429:
        kind, code = kind or "rate_limit_error", code or "rate_limit_exceeded"
    kind = kind or ("server_error" if status >= 500 else "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": param, "code": code}}
