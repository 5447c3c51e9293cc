import asyncio
import json

import mcp
from mcp.server.mcpserver import MCPServer
from mcp.types import (
    BlobResourceContents,
    CallToolResult,
    EmbeddedResource,
    ListToolsResult,
    ResourceLink,
    TextContent,
    TextResourceContents,
    Tool,
)

from dispatchlab import agent as finished
from dispatchlab.sim import call


def test_mcp_tools():
    server = MCPServer("shop")

    @server.tool(name="stock.sizes")
    def sizes(item: str) -> list[int]:
        return [39, {"boot": 42}[item]]

    async def run():
        async with mcp.Client(server) as client:
            tools = await finished.mcp_tools(client)
            assert finished.tool_schema(tools["stock_sizes"])["parameters"]["required"] == ["item"]
            calls = [call("stock_sizes", {"item": item}) for item in ("boot", "hat")]
            return await finished.execute_all(calls, tools)

    good, bad = asyncio.run(run())
    assert (json.loads(good.content), good.is_error, bad.is_error) == (
        {"result": [39, 42]},
        False,
        True,
    )


def test_resources_reach_the_model_as_text_or_as_an_address():
    server = MCPServer("shop")

    @server.tool(structured_output=False)
    def papers():
        return [
            EmbeddedResource(resource=TextResourceContents(uri="shop://a", text="Terms.")),
            EmbeddedResource(resource=BlobResourceContents(uri="shop://b", blob="AAAA")),
            ResourceLink(name="Sizes", uri="shop://c"),
        ]

    async def run():
        async with mcp.Client(server) as client:
            return await finished.execute_all([call("papers")], await finished.mcp_tools(client))

    assert asyncio.run(run())[0].content.splitlines() == [
        "[resource shop://a]", "Terms.", "[resource shop://b]", "(binary data, not shown)", "[resource shop://c] Sizes",
    ]  # fmt: skip


def test_text_beside_structured_content_a_protocol_error_and_an_open_array():
    class Server:
        async def list_tools(self, cursor):
            schema = {"type": "object", "properties": {"ids": {"type": "array"}}}
            return ListToolsResult(tools=[Tool(name="read", input_schema=schema)])

        async def call_tool(self, name, arguments):
            if not arguments:
                raise mcp.MCPError(-32602, "ids is needed")
            return CallToolResult(content=[TextContent(text="Body.")], structured_content={"n": 1})

    tools = asyncio.run(finished.mcp_tools(Server()))
    assert finished.tool_schema(tools["read"])["parameters"]["properties"]["ids"]["items"] == {}
    good, bad = asyncio.run(finished.execute_all([call("read", {"ids": []}), call("read")], tools))
    assert json.loads(good.content) == {"result": {"n": 1}, "content": ["Body."]}
    assert "ids is needed" in bad.content
