"""The simulator behind a learner's loop, and a real client with a short cut to it."""

import json
from dataclasses import replace
from typing import Any

from dispatchlab.sim import Simulator
from dispatchlab.sim.outgoing import Outgoing
from dispatchlab.transcript import JsonObject

_PATH = "/v1/chat/completions"
_REQUIRED = {"model", "messages"}
_SENT_AS_GIVEN = {*_REQUIRED, "tools", "tool_choice", "parallel_tool_calls", "temperature"}


class Provider(Simulator):
    """A simulator that writes no text as null, since "" would hide a loop that returns None.

    Attributes:
        answer_keys: More keys for each message that has no calls.
    """

    # The rules are about what a loop does with a reply, so each must arrive as it was scripted.
    honours_tool_choice = False

    def __init__(self) -> None:
        super().__init__()
        self.answer_keys: JsonObject = {}
        self._failure_to_deliver: Outgoing | None = None

    def handle(self, path: str, raw: bytes) -> Outgoing:
        if failure := self._failure_to_deliver:
            self._failure_to_deliver = None
            return failure
        outgoing = super().handle(path, raw)
        is_json = outgoing.headers["content-type"] == "application/json"
        if path != _PATH or outgoing.status != 200 or not is_json:
            return outgoing
        body = json.loads(outgoing.content)
        message = body["choices"][0]["message"]
        if "tool_calls" in message:
            return outgoing
        message.update(self.answer_keys, content=message["content"] or None)
        return replace(outgoing, content=json.dumps(body).encode())

    def quick_client(self) -> Any:
        """Make a real client whose ordinary requests skip the SDK's HTTP layers.

        Those layers are most of a request's cost. The simulator still judges and records every
        request. The SDK still sends any unusual one, and raises its own exception for a failure.
        """
        from openai.types.chat import ChatCompletion

        client = self.openai(max_retries=0)
        through_the_sdk = client.chat.completions.create

        def create(*args: Any, **request: Any) -> Any:
            if not args and (raw := _ordinary_body(request)):
                outgoing = self.handle(_PATH, raw)
                if outgoing.status == 200:
                    return ChatCompletion.model_validate_json(outgoing.content)
                # The request has been judged, so an empty one will do to fetch its failure.
                self._failure_to_deliver = outgoing
                request = {"model": request["model"], "messages": []}
            return through_the_sdk(*args, **request)

        client.chat.completions.create = create
        return client


def _ordinary_body(request: JsonObject) -> bytes | None:
    """Write the body that the SDK would send, or return None if only the SDK can tell."""
    from openai import BaseModel

    def as_dict(value: object) -> JsonObject:
        if not isinstance(value, BaseModel):
            raise TypeError
        return value.to_dict(mode="json")

    if not _REQUIRED <= request.keys() <= _SENT_AS_GIVEN:
        return None
    try:
        return json.dumps(request, default=as_dict, allow_nan=False).encode()
    except (TypeError, ValueError):
        return None
