"""The steps that show a streamed reply as it arrived, one fragment at a time."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from dispatchlab.transcript import JsonObject, Step, parse_or_none
from dispatchlab.wording import counted


def fragment_steps(stream: bytes) -> list[Step]:
    """Make a step of each event that holds part of a call, and one of each run of text."""
    lines = stream.decode().split("\n")
    events = [
        parse_or_none(line.removeprefix("data: ")) for line in lines if line.startswith("data: ")
    ]
    steps = []
    for is_text, group in groupby(_fragments(events), key=lambda fragment: not fragment[0]):
        fragments = list(group)
        if is_text:
            words = " ".join(text for _, text, _ in fragments)
            data = [event for _, _, event in fragments]
            steps.append(
                Step("fragment", f"{counted(len(data), 'piece')}: {words}", data, is_exact=True)
            )
        else:
            steps += [
                Step("fragment", text, event, [i], is_exact=True) for i, text, event in fragments
            ]
    return steps


def _fragments(events: list[Any]) -> Iterator[tuple[str, str, JsonObject]]:
    """Yield the id of each fragment's call, or nothing for text, with a label and its event."""
    calls: dict[object, str] = {}
    for event in events:
        match _innermost(event):
            case (
                {"index": at, "id": call_id, "function": {"name": name}}
                | {"output_index": at, "item": {"call_id": call_id, "name": name}}
                | {"index": at, "content_block": {"id": call_id, "name": name}}
            ) if event.get("type") != "response.output_item.done":
                calls[at] = call_id
                yield call_id, f"index {at}: starts {name}", event
            case {"index": at, "function": {"arguments": piece}} | {
                "index": at,
                "delta": {"partial_json": piece},
            }:
                yield calls[at], f"index {at}: {piece}", event
            case {"type": "response.function_call_arguments.delta", "output_index": at}:
                yield calls[at], f"index {at}: {event['delta']}", event
            case (
                {"content": str() as piece}
                | {"type": "response.output_text.delta", "delta": piece}
                | {"delta": {"text": piece}}
            ):
                yield "", json.dumps(piece, ensure_ascii=False), event


def _innermost(event: Any) -> Any:
    """Return the call or the delta inside a Chat chunk, and any other event as it is."""
    match event:
        case {"choices": [{"delta": {"tool_calls": [inner]}}]} | {"choices": [{"delta": inner}]}:
            return inner
    return event
