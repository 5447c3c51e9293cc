"""The SDK's own objects, built without a request."""

from collections.abc import Sequence
from typing import Any


def sdk_message(text: str | None, calls: Sequence[tuple[str, str, str]] | None) -> Any:
    from openai.types.chat import ChatCompletionMessage

    listed = [
        {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for call_id, name, arguments in calls or ()
    ]
    return ChatCompletionMessage.model_validate(
        {"role": "assistant", "content": text, "tool_calls": listed or calls}
    )


def sdk_call(call_id: str, name: str, arguments: str) -> Any:
    return sdk_message(None, [(call_id, name, arguments)]).tool_calls[0]
