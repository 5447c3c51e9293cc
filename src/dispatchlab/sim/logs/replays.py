"""The making of a replay from a logged conversation, which an agent on any API can be held to."""

from dispatchlab.sim.conversation_replay import FORMAT, as_json_text
from dispatchlab.sim.logs.conversation import Conversation, Message
from dispatchlab.sim.redaction import MARK
from dispatchlab.transcript import (
    JsonObject,
    Reply,
    calls_in,
    chat_message,
    is_final_answer,
    text_of,
)

LAST_WORDS = "(The log ends here.)"


def replay_of(conversation: Conversation) -> JsonObject:
    """Write a conversation as it should have gone, for `Replay`.

    A call that has no result in the log needs one here, and any will do. A result that has no
    call is left out. So the agent that broke a rule fails the replay, and a mended one passes.
    """
    chats: list[JsonObject] = []
    for position, message in enumerate(conversation.messages):
        role, text = message.chat["role"], text_of(message.chat.get("content"))
        if role == "assistant":
            calls = calls_in(message.chat)
            chats.append(chat_message(Reply(text, calls)))
            results = _results_after(conversation.messages, position) if calls else {}
            for call in calls:
                said = as_json_text(results.get(call.id, MARK))
                chats.append({"role": "tool", "tool_call_id": call.id, "content": said})
        elif role != "tool":
            chats.append({"role": role, "content": MARK if message.is_stand_in else text})
    if chats and chats[-1]["role"] != "assistant" and not _ends_on_an_answer(chats):
        chats.append({"role": "assistant", "content": LAST_WORDS})
    return {"format": FORMAT, "messages": chats}


def _ends_on_an_answer(chats: list[JsonObject]) -> bool:
    """Say whether the last reply gave its answer through a tool, so that no request follows."""
    last = next((chat for chat in reversed(chats) if chat["role"] != "tool"), {})
    return any(is_final_answer(call) for call in calls_in(last))


def _results_after(messages: list[Message], position: int) -> dict[str, str]:
    """Give the words of each result that comes before the model's next reply, by its call."""
    results = {}
    for later in range(position + 1, len(messages)):
        message = messages[later]
        if message.chat["role"] == "assistant":
            break
        if message.chat["role"] == "tool" and not message.is_stand_in:
            results[message.chat["tool_call_id"]] = text_of(message.chat.get("content"))
    return results
