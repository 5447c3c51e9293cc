"""Pieces of a conversation that several exercises need."""

import json
from typing import Any

from dispatchlab import agent
from dispatchlab.agent.registry import Tools
from dispatchlab.checking import show
from dispatchlab.transcript import JsonObject


def user(text: str) -> JsonObject:
    return {"role": "user", "content": text}


def result(call_id: str, content: str) -> JsonObject:
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def mismatch(got: object, expected: object) -> str:
    """Finish a sentence that ends in "is". `show` can hide where two long texts differ."""
    said = f"{show(got)}, and should be {show(expected)}."
    if isinstance(got, str) and isinstance(expected, str) and len(got) != len(expected):
        said += f"\nIts length is {len(got)}, and should be {len(expected)}."
    return said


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
