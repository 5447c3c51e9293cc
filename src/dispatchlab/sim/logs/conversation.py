"""One conversation from a log, in Chat form, with the JSON that each message came from."""

from dataclasses import dataclass, field, replace
from typing import Any

from dispatchlab.transcript import JsonObject, Step, Transcript, calls_in, text_of

MAX_MESSAGES = 10_000


class Unreadable(ValueError):
    """A part of a log is in no form that we know, so any verdict on it would be a guess."""


@dataclass(frozen=True)
class Message:
    """One message of a log.

    Attributes:
        chat: The message in Chat form.
        sources: The items of the log that it was made from, untouched.
        is_stand_in: Whether this result only stands for one whose words the log does not have.
    """

    chat: JsonObject
    sources: tuple[Any, ...]
    is_stand_in: bool = False


@dataclass(frozen=True)
class Problem:
    """A rule that a conversation breaks, with the item of the log that breaks it, if one does."""

    text: str
    offending: Any = None
    call_ids: tuple[str, ...] = ()


@dataclass
class Conversation:
    """The messages of one conversation, and the rules that they break.

    Attributes:
        place: Where it is in its file, such as "line 3".
    """

    messages: list[Message] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    place: str = ""

    def add(self, chat: JsonObject, source: Any, *, is_stand_in: bool = False) -> None:
        self.messages.append(Message(chat, (source,), is_stand_in))

    def add_to_reply(self, chat: JsonObject, source: Any) -> None:
        """Add a piece of a reply, and join it to the piece before it if there is one."""
        if not self.messages or self.messages[-1].chat["role"] != "assistant":
            self.add(chat, source)
            return
        before = self.messages[-1]
        joined: JsonObject = {
            "role": "assistant",
            "content": text_of(before.chat.get("content")) + text_of(chat.get("content")),
        }
        if calls := [*before.chat.get("tool_calls", ()), *chat.get("tool_calls", ())]:
            joined["tool_calls"] = calls
        sources = before.sources if before.sources[-1] is source else (*before.sources, source)
        self.messages[-1] = Message(joined, sources)

    def outline(self) -> list[tuple[str, ...]]:
        """Describe each message but the system's, so that two logs of it come out the same."""
        lines: list[tuple[str, ...]] = []
        for chat in (message.chat for message in self.messages):
            if chat["role"] == "tool":
                lines.append(("tool", chat["tool_call_id"]))
            elif calls := calls_in(chat):
                lines.append(("call", calls[0].id, calls[0].name))
            elif chat["role"] not in ("system", "developer"):
                lines.append((chat["role"], text_of(chat.get("content"))))
        return lines

    def transcript(self) -> Transcript:
        """Lay the conversation out as steps. Each broken rule is a last step, `rejected`."""
        transcript = Transcript()
        chats, sources = [m.chat for m in self.messages], [m.sources for m in self.messages]
        transcript.add_messages(chats, sources)
        steps = transcript.steps
        steps_of: dict[int, list[int]] = {}
        for position, step in enumerate(steps):
            for item in step.data if isinstance(step.data, list) else [step.data]:
                steps_of.setdefault(id(item), []).append(position)
        for problem in self.problems:
            # One message can hold several calls, of which only some are at fault.
            inside = steps_of.get(id(problem.offending), []) if problem.offending else []
            named = [n for n in inside if set(problem.call_ids) & set(steps[n].call_ids)]
            for position in named or inside[:1]:
                steps[position] = replace(steps[position], offending=problem.offending, failed=True)
            steps.append(Step("rejected", problem.text, offending=problem.offending, failed=True))
        return transcript
