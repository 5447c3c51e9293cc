"""A provider-neutral record of a conversation.

The simulator and the shop write steps to whichever transcript is recording. Widgets read them.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NoReturn

JsonObject = dict[str, Any]
FinishReason = Literal["stop", "tool_calls", "length", "content_filter", "pause_turn"]
StepKind = Literal[
    "system", "user", "request", "call", "text", "run", "return", "answer",
    "fault", "rejected", "crash", "fragment", "check", "raise", "refusal", "result",
]  # fmt: skip

FORMAT = "dispatchlab.transcript/1"
MAX_RECORDED_STEPS = 2_000


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool. `arguments` is the text that it wrote, valid or not."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Reply:
    """One turn of the model: its words, its calls, or both.

    Attributes:
        finish_reason: Why the model stopped. Leave it out for the reason that fits the calls.
        input_tokens: The size of the request, if it is known.
        output_tokens: The size of this reply, if it is known.
    """

    text: str = ""
    calls: Sequence[ToolCall] = ()
    finish_reason: FinishReason | None = None
    reasoning: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __post_init__(self) -> None:
        # The SDKs use None for no text, so people write that too.
        object.__setattr__(self, "text", self.text or "")

    @property
    def finish(self) -> FinishReason:
        """The stated `finish_reason`, or else the one that fits the calls."""
        return self.finish_reason or ("tool_calls" if self.calls else "stop")


@dataclass(frozen=True)
class Step:
    """One event of a conversation, which is drawn as one arrow of a sequence diagram.

    Attributes:
        text: The arrow's label.
        data: The JSON behind the step, such as a request's body.
        call_ids: The ids of the calls that the step makes, runs or answers.
        new_messages: For a request, the messages that the previous one did not have.
        changes: What a tool changed, in words.
        offending: For a rejected request, the message that broke the rule.
        is_exact: Whether `data` is JSON that was really sent or logged, and not our rendering.
    """

    kind: StepKind
    text: str
    data: Any = None
    call_ids: Sequence[str] = ()
    new_messages: Sequence[Any] = ()
    changes: Sequence[str] = ()
    offending: Any = None
    failed: bool = False
    is_exact: bool = False


@dataclass
class Transcript:
    """The steps of one conversation, in the order in which they happened."""

    steps: list[Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._seen: Sequence[JsonObject] = ()
        self._seen_as_sent: Sequence[Any] = ()
        self._not_run: list[ToolCall] = []
        self._requests = 0

    def add(self, step: Step) -> None:
        self.steps.append(step)

    def add_request(
        self, body: JsonObject | None, sent: Sequence[Any], as_chat: Sequence[JsonObject] | None
    ) -> None:
        """Add a request, given its messages as they were sent and, if valid, in Chat form."""
        fresh = _added(self._seen, as_chat) if as_chat else []
        for message in fresh:
            # In Chat form it may be a translation of what was sent.
            self._add_speaker(message, message, is_exact=any(message is each for each in sent))
        self._add_request(body, _added(self._seen_as_sent, sent), fresh, len(sent))
        self._seen_as_sent = sent
        if as_chat:
            self._seen = as_chat

    def add_reply(self, reply: Reply, data: Any = None, *, is_exact: bool = False) -> None:
        """Add a step for a reply's words, and one for each of its calls."""
        cut = " (cut off)" if reply.finish == "length" else ""
        if reply.text or not reply.calls:
            self.add(Step("text", (reply.text or "(no text)") + cut, data, is_exact=is_exact))
        for call in reply.calls:
            text = f"{call.name} {call.arguments}{cut}"
            self.add(Step("call", text, data, [call.id], is_exact=is_exact))
        self._not_run = list(reply.calls)

    def add_run(self, name: str, arguments: Mapping[str, object]) -> Sequence[str]:
        """Add the start of a tool. Returns the id of the call behind it, if there is one."""
        named = [call for call in self._not_run if call.name == name]
        exact = [call for call in named if parse_or_none(call.arguments or "{}") == arguments]
        ids = []
        if named:
            behind = exact[0] if exact else named[0]
            self._not_run.remove(behind)
            ids.append(behind.id)
        shown = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
        self.add(Step("run", f"{name}({shown})", snapshot(arguments), ids))
        return ids

    def add_messages(
        self, messages: Sequence[JsonObject], sources: Sequence[Sequence[Any]] | None = None
    ) -> None:
        """Add a finished conversation in Chat form, with a request before each reply.

        If the messages were translated, `sources` has the items that each one was made from.
        """
        unsent: list[JsonObject] = []
        unsent_items: list[Any] = []
        items_so_far = 0
        previous: Any = None
        for message, items in zip(messages, sources or [[m] for m in messages], strict=True):
            data = items[0] if len(items) == 1 else list(items)
            if message["role"] == "assistant":
                self._add_request(None, unsent_items, unsent, items_so_far)
                reply = Reply(text_of(message.get("content")), calls_in(message))
                self.add_reply(reply, data, is_exact=True)
                unsent, unsent_items = [], []
            elif message["role"] == "tool":
                text = text_of(message.get("content")) or "(empty)"
                self.add(Step("return", text, data, [message["tool_call_id"]], is_exact=True))
            else:
                self._add_speaker(message, data, is_exact=True)
            # One item can become several messages, as Anthropic's results do.
            fresh = [item for item in items if sources is None or item is not previous]
            unsent.append(message)
            unsent_items += fresh
            items_so_far += len(fresh)
            previous = items[-1]

    def _add_speaker(self, message: JsonObject, data: Any, *, is_exact: bool) -> None:
        if message["role"] in ("user", "system", "developer"):
            kind: StepKind = "user" if message["role"] == "user" else "system"
            self.add(Step(kind, text_of(message.get("content")), data, is_exact=is_exact))

    def _add_request(
        self, body: Any, new: Sequence[Any], new_as_chat: Sequence[JsonObject], total: int
    ) -> None:
        self._requests += 1
        answered = [m["tool_call_id"] for m in new_as_chat if m["role"] == "tool"]
        noun = "message" if total == 1 else "messages"
        text = f"Request {self._requests}: {total} {noun}, {len(new)} new"
        self.add(Step("request", text, body, answered, list(new), is_exact=body is not None))

    @contextmanager
    def recording(self) -> Iterator["Transcript"]:
        """Collect what simulators and shops do, in this thread and in the tasks it starts."""
        token = _recording.set(self)
        try:
            yield self
        finally:
            _recording.reset(token)

    def to_dict(self) -> JsonObject:
        """Return the form that `dispatchlab view` reads, once it is saved as JSON."""
        steps = [asdict(step) for step in self.steps]
        for step in steps:
            if not step["is_exact"]:
                del step["is_exact"]
        return {"format": FORMAT, "steps": steps}


_recording: ContextVar[Transcript | None] = ContextVar("recording", default=None)


def active_transcript() -> Transcript:
    """Return the transcript that is recording, or a throwaway one if none is or it is full."""
    transcript = _recording.get()
    if transcript is None or len(transcript.steps) >= MAX_RECORDED_STEPS:
        return Transcript()
    return transcript


def is_recording() -> bool:
    """Say whether a step that is added to the active transcript will be kept."""
    return _recording.get() is active_transcript()


def text_of(content: object) -> str:
    """Return the text of a message's content, which is a string, a list of parts or absent."""
    if isinstance(content, list):
        return "".join(text_of(part.get("text")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def calls_in(message: JsonObject) -> list[ToolCall]:
    """List the function calls of an assistant message in Chat form."""
    return [
        ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])
        for call in message.get("tool_calls") or ()
        if call.get("type", "function") == "function"
    ]


def is_final_answer(call: ToolCall) -> bool:
    """Say whether a call is how pydantic-ai has a model give a structured answer."""
    return call.name.startswith("final_result")


def chat_message(reply: Reply) -> JsonObject:
    """Write a reply as an assistant message in Chat form."""
    if not reply.calls:
        return {"role": "assistant", "content": reply.text}
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in reply.calls
    ]
    return {"role": "assistant", "content": reply.text or None, "tool_calls": calls}


def snapshot(value: object) -> Any:
    """Make a JSON copy of any value, which later changes to the value cannot reach."""
    try:
        return json.loads(json.dumps(value, default=repr))
    except (TypeError, ValueError, RecursionError):
        return f"<{type(value).__name__} that is not JSON>"


def parse_or_none(text: str) -> Any:
    """Parse JSON text, or return None if it is not valid."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def parse_strictly(text: str | bytes) -> Any:
    """Parse JSON text, and refuse the `NaN` and `Infinity` that Python would otherwise read."""

    def refuse(word: str) -> NoReturn:
        raise ValueError(f"{word} is not a JSON value")

    return json.loads(text, parse_constant=refuse)


def _added(before: Sequence[Any], now: Sequence[Any]) -> Sequence[Any]:
    if now[: len(before)] == before:
        return now[len(before) :]
    return [message for message in now if message not in before]
