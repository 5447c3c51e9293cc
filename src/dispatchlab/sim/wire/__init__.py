"""The three APIs, each as the same handful of functions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dispatchlab.sim.wire import (
    chat_replies,
    chat_requests,
    messages_replies,
    messages_requests,
    responses_replies,
    responses_requests,
)
from dispatchlab.sim.wire.delivery import Delivery, openai_error
from dispatchlab.sim.wire.shapes import Malformed, Violation
from dispatchlab.transcript import JsonObject


@dataclass(frozen=True)
class Api:
    """One provider's API, as the functions that read its requests and write its replies.

    Attributes:
        rules: Yields each rule that a request breaks, and raises `Malformed` at a wrong shape.
        history: Lists a request's messages as they were sent.
        as_chat: Translates a request to Chat form.
        body: Writes a whole reply.
        events: Writes a reply as the events of a stream.
        error: Writes an error from its status, message, type, param and code.
    """

    name: str
    path: str
    request_id_header: str
    rules: Callable[[JsonObject], Iterator[Violation]]
    history: Callable[[JsonObject], list[JsonObject]]
    as_chat: Callable[[JsonObject], JsonObject]
    body: Callable[[Delivery], JsonObject]
    events: Callable[[Delivery], list[str]]
    error: Callable[[int, str, str | None, str | None, str | None], JsonObject]

    def violations(self, body: JsonObject) -> Iterator[Violation]:
        """Yield each broken rule, up to the first field that has the wrong shape."""
        try:
            yield from self.rules(body)
        except Malformed as malformed:
            yield malformed.violation


CHAT = Api(
    "chat", "/v1/chat/completions", "x-request-id",
    chat_requests.violations, chat_requests.history, chat_requests.as_chat,
    chat_replies.body, chat_replies.events, openai_error,
)  # fmt: skip
RESPONSES = Api(
    "responses", "/v1/responses", "x-request-id",
    responses_requests.violations, responses_requests.history, responses_requests.as_chat,
    responses_replies.body, responses_replies.events, openai_error,
)  # fmt: skip
MESSAGES = Api(
    "messages", "/v1/messages", "request-id",
    messages_requests.violations, messages_requests.history, messages_requests.as_chat,
    messages_replies.body, messages_replies.events, messages_replies.error,
)  # fmt: skip
APIS = {api.path: api for api in (CHAT, RESPONSES, MESSAGES)}
COUNTING_PATHS = {"/v1/messages/count_tokens": MESSAGES, "/v1/responses/input_tokens": RESPONSES}
