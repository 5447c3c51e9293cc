"""Offers an MCP server's tools as a registry."""

import re
from typing import Any

from dispatchlab.agent.registry import Registry, Tool
from dispatchlab.agent.results import failure


async def mcp_tools(client: Any) -> Registry:
    """Every tool of a connected `mcp.Client`, as `async` functions with portable names."""
    registry, cursor = Registry(), None
    while True:
        page = await client.list_tools(cursor=cursor)
        for listed in page.tools:
            registry.tool(_as_function(client, listed))
        cursor = page.next_cursor
        if cursor is None:
            return registry


def _as_function(client: Any, listed: Any) -> Tool:
    async def call_server(**arguments: Any) -> object:
        result = await client.call_tool(listed.name, arguments)
        # A list comes back as one block for each element, so the first is not enough.
        text = "\n".join(getattr(block, "text", f"[{block.type}]") for block in result.content)
        # An MCP failure is returned, not raised.
        if result.is_error:
            return failure("tool_failed", text or f"{listed.name} failed.")
        return text if result.structured_content is None else result.structured_content

    call_server.__name__ = re.sub(r"[^a-zA-Z0-9_-]", "_", listed.name)[:64]
    call_server.__doc__ = listed.description
    call_server.input_schema = listed.input_schema  # type: ignore[attr-defined]
    return call_server
