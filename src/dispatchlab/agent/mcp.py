"""A bridge that offers an MCP server's tools as a registry."""

import json
from typing import Any

from dispatchlab.agent.registry import Registry, Tool, portable_name
from dispatchlab.agent.results import failure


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
        result = await client.call_tool(listed.name, arguments)
        # A list comes back as one block for each element, so the first is not enough.
        text = "\n".join(map(_as_text, result.content))
        # An MCP failure is returned, not raised.
        if result.is_error:
            return failure("tool_failed", text or f"{listed.name} failed.")
        if result.structured_content is not None:
            # The text blocks repeat the structured content. Resources add to it.
            others = [_as_text(block) for block in result.content if block.type != "text"]
            if others:
                return {"result": result.structured_content, "attachments": others}
            return result.structured_content
        try:
            return json.loads(text) if text.startswith("{") else text
        except ValueError:
            return text

    call_server.__name__ = name
    call_server.__doc__ = listed.description
    call_server.input_schema = listed.input_schema  # type: ignore[attr-defined]
    return call_server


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
