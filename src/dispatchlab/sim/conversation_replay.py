"""The player of a conversation that came from a log.

A log has the messages, but seldom the requests. So only the messages are compared, and the
simulator writes each reply for whichever API the agent uses.
"""

import ast
import contextlib
import json
from typing import Any, Literal

from pydantic import BaseModel, field_validator

from dispatchlab.sim.comparing import Comparison
from dispatchlab.sim.outgoing import Outgoing
from dispatchlab.sim.script import HttpError, Plan
from dispatchlab.sim.simulator import Simulator
from dispatchlab.sim.wire import CHAT
from dispatchlab.transcript import JsonObject, Reply, calls_in, parse_or_none, text_of

FORMAT = "dispatchlab.conversation/1"
_SYSTEM_ROLES = ("system", "developer")


class _Conversation(BaseModel):
    """The contents of a conversation's file."""

    format: Literal["dispatchlab.conversation/1"]
    messages: list[JsonObject]

    @field_validator("messages")
    @classmethod
    def _well_formed(cls, messages: list[JsonObject]) -> list[JsonObject]:
        for violation in CHAT.violations({"model": "any", "messages": messages}):
            if violation.rule in ("shape", "C5", "C6"):
                raise ValueError(violation.message)
        return messages


def diverged(request: int, problem: str) -> HttpError:
    """Make the error for a request, counted from 1, that is not the one which a replay expects."""
    message = f"The replay diverged at request {request}: {problem}"
    return HttpError(400, message, code="replay_diverged")


def as_json_text(text: str) -> str:
    """Rewrite a result that is a Python dict or list, as the OpenAI Agents SDK sends, in JSON."""
    if text.startswith(("{", "[")) and parse_or_none(text) is None:
        with contextlib.suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
            return json.dumps(ast.literal_eval(text), ensure_ascii=False)
    return text


def _gist(result: str) -> str:
    """Undo what a framework does to a result between its log and the wire."""
    match parse_or_none(result):
        case {"error": inner, **rest} if not rest:
            return inner if isinstance(inner, str) else json.dumps(inner, ensure_ascii=False)
    return "" if result in ("null", "[]") else as_json_text(result)


def _arguments(text: str) -> str:
    """Return a call's arguments. Each framework mends broken ones in its own way."""
    parsed = parse_or_none(text)
    return text if isinstance(parsed, dict) and "INVALID_JSON" not in parsed else "{}"


class ConversationPlayer:
    """A model that gives the logged replies, for as long as it is sent the logged messages.

    Attributes:
        divergence: How the first request that differed, or broke a rule, did so.
    """

    def __init__(self, data: Any, comparison: Comparison) -> None:
        self._messages = _Conversation.model_validate(data).messages
        self._comparison = comparison
        self._simulator = Simulator(self._decide)
        self._simulator.honours_tool_choice = False
        roles = [message["role"] for message in self._messages]
        # A greeting before the user's first words is the application's, and not the model's.
        first = roles.index("user") if "user" in roles else 0
        self._replies = [n for n, role in enumerate(roles) if role == "assistant" and n > first]
        self._has_prompt = any(role in _SYSTEM_ROLES for role in roles)
        self.used, self.total = 0, len(self._replies)
        self.divergence: str | None = None

    def answer(self, path: str, raw: bytes) -> Outgoing:
        outgoing = self._simulator.handle(path, raw)
        if outgoing.status == 400:
            self.divergence = self.divergence or self._simulator.journal[-1].error
        return outgoing

    def _decide(self, request: JsonObject) -> Plan:
        if self.used == self.total:
            return Plan(error=diverged(self.used + 1, "the log has no more replies."))
        position = self._replies[self.used]
        logged, sent = self._essence(self._messages[:position]), self._essence(request["messages"])
        if problem := next(self._comparison.differences(logged, sent), None):
            return Plan(error=diverged(self.used + 1, problem))
        self.used += 1
        message = self._messages[position]
        # As a fixture's are, the ids are then made fit for the API that is in use.
        return Plan(Reply(text_of(message.get("content")), calls_in(message)), fixture="log")

    def _essence(self, messages: list[JsonObject]) -> JsonObject:
        """Keep what every API and framework agrees on: the words, the calls and the results."""
        prompts = [text_of(m.get("content")) for m in messages if m["role"] in _SYSTEM_ROLES]
        # Frameworks keep several prompts in one order, and send them in another.
        paragraphs = sorted("\n\n".join(prompts).split("\n\n"))
        kept: list[JsonObject] = []
        unanswered: list[tuple[str, JsonObject]] = []
        for message in messages:
            text = text_of(message.get("content"))
            if message["role"] == "tool":
                # Each result goes beside its call, so that their order does not matter.
                pairs = [pair for pair in unanswered if pair[0] == message["tool_call_id"]]
                for pair in pairs[:1]:
                    pair[1]["result"] = _gist(text)
                    unanswered.remove(pair)
            elif message["role"] not in _SYSTEM_ROLES:
                unanswered = [
                    (call.id, {"name": call.name, "arguments": _arguments(call.arguments)})
                    for call in calls_in(message)
                ]
                calls = [call for _, call in unanswered]
                kept.append({"role": message["role"], "content": text, "calls": calls})
        return {"system": "\n\n".join(paragraphs) if self._has_prompt else "", "messages": kept}
