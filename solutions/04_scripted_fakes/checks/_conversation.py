"""Pieces of a conversation that several exercises need."""

import json
from typing import Any

from dispatchlab import agent
from dispatchlab.agent.registry import Tools
from dispatchlab.transcript import JsonObject


def user(text: str) -> JsonObject:
    return {"role": "user", "content": text}


def result(call_id: str, content: str) -> JsonObject:
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def ask(client: Any, messages: list[Any], registry: Tools | None = None, **options: Any) -> Any:
    """The model's message. With no registry, the request offers no tools."""
    if registry is not None:
        options["tools"] = agent.tool_definitions(registry)
    request = {"model": "simulated", "messages": messages, **options}
    return client.chat.completions.create(**request).choices[0].message


class NotJson:
    """What `parsed` gives for anything but JSON text."""


def parsed(text: Any) -> object:
    try:
        return json.loads(text) if isinstance(text, str) else NotJson
    except ValueError:
        return NotJson
