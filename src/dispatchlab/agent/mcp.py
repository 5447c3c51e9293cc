"""A bridge that offers an MCP server's tools as a registry."""

import json
from typing import Any

from dispatchlab.agent.registry import Registry, Tool, portable_name
from dispatchlab.agent.results import failure
from dispatchlab.transcript import parse_or_none

_INVALID_PARAMS = -32602


async def mcp_tools(client: Any) -> Registry:
    """Fetch every tool of a connected `mcp.Client`, as `async` functions with portable names."""
    registry = Registry()
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for listed in page.tools:
            name = portable_name(listed.name)
            if name in registry:
                name = f"{name[:56]}_{len(registry)}"
            registry.tool(_as_function(client, listed, name))
        cursor = page.next_cursor
        if cursor is None:
            return registry


def _as_function(client: Any, listed: Any, name: str) -> Tool:
    async def call_server(**arguments: Any) -> object:
        try:
            result = await client.call_tool(listed.name, arguments)
        except Exception as error:
            if getattr(error, "code", None) != _INVALID_PARAMS:
                raise
            return failure("invalid_call", str(error))
        # A list comes back as one block for each element, so the first is not enough.
        text = "\n".join(map(_as_text, result.content))
        # An MCP failure is returned, not raised.
        if result.is_error:
            return failure("tool_failed", text or f"{listed.name} failed.")
        if result.structured_content is not None:
            if others := _not_in(result.structured_content, result.content):
                return {"result": result.structured_content, "content": others}
            return result.structured_content
        try:
            return json.loads(text) if text.startswith("{") else text
        except ValueError:
            return text

    call_server.__name__ = name
    call_server.__doc__ = listed.description
    call_server.input_schema = _with_items(listed.input_schema)  # type: ignore[attr-defined]
    return call_server


def _not_in(structured: Any, blocks: list[Any]) -> list[str]:
    """Return the text of each block that says more than the structured content does."""
    # A value that is no object is wrapped as {"result": ...}, and a list has a block for each item.
    value = structured.get("result", structured) if isinstance(structured, dict) else structured
    repeated = [structured, value, *(value if isinstance(value, list) else ())]
    others = []
    for text in map(_as_text, blocks):
        parsed = parse_or_none(text)
        if text not in repeated and (parsed is None or parsed not in repeated):
            others.append(text)
    return others


def _with_items(schema: Any) -> Any:
    """Copy a schema, and let each array that has no `items` hold anything. OpenAI demands them."""
    if isinstance(schema, list):
        return [_with_items(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    copied = {key: _with_items(part) for key, part in schema.items()}
    kind = schema.get("type")
    is_array = kind == "array" or (isinstance(kind, list) and "array" in kind)
    return {"items": {}, **copied} if is_array else copied


def _as_text(block: Any) -> str:
    """Return what a model can read of one block: its text, or else what it is and where."""
    if block.type == "text":
        return str(block.text)
    if block.type == "resource_link":
        return f"[resource {block.uri}] {block.description or block.name}"
    if block.type == "resource":
        resource = block.resource
        contents = getattr(resource, "text", f"({resource.mime_type or 'binary'} data, not shown)")
        return f"[resource {resource.uri}]\n{contents}"
    return f"[{block.type}]"
