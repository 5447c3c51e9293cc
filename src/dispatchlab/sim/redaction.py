"""Redaction, which takes secrets out of a recording wherever they appear."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from dispatchlab.transcript import JsonObject, parse_or_none

MARK = "[REDACTED]"
# A shorter value is hidden in its own field, but would match too much in free text.
MIN_SECRET_LENGTH = 4
_FRAGMENT_KEYS = ("content", "arguments", "delta", "text", "partial_json", "thinking")
_POSITION_KEYS = ("index", "output_index", "content_index")


def embedded_json(text: str) -> Any:
    """Parse the object or list inside a string such as a call's arguments, or return None."""
    return parse_or_none(text) if text.lstrip().startswith(("{", "[")) else None


def redact(
    exchanges: list[JsonObject], fields: Collection[str], keys: set[str]
) -> list[JsonObject]:
    """Make a copy without the API keys, the named fields' values, or any mention of them."""
    names = {field.casefold() for field in fields}
    exchanges = json.loads(json.dumps(exchanges))
    groups = [group for e in exchanges for group in _fragments(e.get("events", []))]
    joined = ["".join(holder[key] for holder, key in group) for group in groups]
    found = keys | set(_values([exchanges, joined], names, is_secret=False))
    secrets = sorted((s for s in found if len(s) >= MIN_SECRET_LENGTH), key=len, reverse=True)
    mention = re.compile("|".join(map(re.escape, secrets)) or "(?!)")
    # A stream can split a secret between events, so such a text moves whole into its first event.
    for group, text in zip(groups, joined, strict=True):
        if _scrub(text, names, mention) != text:
            for position, (holder, key) in enumerate(group):
                holder[key] = "" if position else text
    private = ("request", "body", "events", "text")
    return [
        {
            key: _scrub(value, names, mention) if key in private else value
            for key, value in e.items()
        }
        for e in exchanges
    ]


def _values(node: Any, names: set[str], *, is_secret: bool) -> Iterator[str]:
    """Yield the text of each value that lies under one of the named fields."""
    if isinstance(node, dict):
        for key, value in _members(node):
            yield from _values(value, names, is_secret=is_secret or key.casefold() in names)
    elif isinstance(node, list):
        for item in node:
            yield from _values(item, names, is_secret=is_secret)
    elif is_secret and type(node) in (str, int, float):
        yield from (str(node), json.dumps(node).strip('"'))
    elif isinstance(node, str) and (inner := embedded_json(node)) is not None:
        yield from _values(inner, names, is_secret=False)


def _members(node: JsonObject) -> Iterator[tuple[str, Any]]:
    """Yield an object's members, but not a schema's `properties`, which hold no values."""
    is_schema = node.get("type") == "object"
    return ((key, value) for key, value in node.items() if not (is_schema and key == "properties"))


def _scrub(node: Any, names: set[str], mention: re.Pattern[str]) -> Any:
    """Copy a value, with the named fields and each mention of a secret replaced by the mark."""
    if isinstance(node, dict):
        scrubbed = {
            key: MARK if key.casefold() in names else _scrub(value, names, mention)
            for key, value in _members(node)
        }
        return {mention.sub(MARK, key): value for key, value in (node | scrubbed).items()}
    if isinstance(node, list):
        return [_scrub(item, names, mention) for item in node]
    if not isinstance(node, str):
        return node
    if (inner := embedded_json(node)) is None:
        return mention.sub(MARK, node)
    clean = _scrub(inner, names, mention)
    return node if clean == inner else json.dumps(clean, ensure_ascii=False)


def _fragments(events: list[JsonObject]) -> list[list[tuple[JsonObject, str]]]:
    """Group the places in a stream whose strings join up to one text."""
    groups: dict[tuple[Any, ...], list[tuple[JsonObject, str]]] = {}
    current_id: dict[tuple[Any, ...], str] = {}

    def visit(node: Any, place: tuple[Any, ...]) -> None:
        if isinstance(node, list):
            for item in node:
                visit(item, place)
        elif isinstance(node, dict):
            place += tuple(node.get(key) for key in _POSITION_KEYS)
            if "tool_calls" in place:
                current_id[place] = node.get("id") or current_id.get(place, "")
                place += (current_id[place],)
            for key, value in node.items():
                if key in _FRAGMENT_KEYS and isinstance(value, str) and "delta" in (*place, key):
                    groups.setdefault((*place, key), []).append((node, key))
                else:
                    visit(value, (*place, key))

    visit([event["data"] for event in events], ())
    return list(groups.values())
