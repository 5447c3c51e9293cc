"""A real MCP server in memory, which gives each call the result that a rule has chosen."""

import copy
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from random import Random
from typing import Any

from dispatchlab.checking import Outcome, attempt, draw, show
from dispatchlab.transcript import JsonObject

AWAIT = "Did you await client.call_tool?"
NOT_TEXT: dict[str, JsonObject] = {
    "an image": {"type": "image", "data": "AAAA", "mime_type": "image/png"},
    "a sound": {"type": "audio", "data": "AAAA", "mime_type": "audio/wav"},
    "a file": {"type": "resource", "resource": {"uri": "shop://sizes", "text": "A size chart."}},
    "a link": {"type": "resource_link", "uri": "shop://returns", "name": "Returns"},
}
_MOST_BLOCKS_SHOWN = 8


@dataclass(frozen=True)
class Served:
    """The server's answer to one call.

    Attributes:
        texts: The text of each block, or a key of `NOT_TEXT`.
        is_refused: Whether it sends an error of the protocol, on which the client raises.
    """

    texts: list[str]
    structured: object = None
    is_error: bool = False
    is_refused: bool = False

    def described(self) -> str:
        if self.is_refused:
            return "The server refused the request, so client.call_tool raised."
        shown = [text if text in NOT_TEXT else show(text) for text in self.texts]
        if len(shown) > _MOST_BLOCKS_SHOWN:
            shown[_MOST_BLOCKS_SHOWN:] = [f"and {len(shown) - _MOST_BLOCKS_SHOWN} more"]
        return (
            f"The server's result had is_error={self.is_error}, the blocks [{', '.join(shown)}] "
            f"and structured_content={show(self.structured)}."
        )


class Warehouse:
    """The server's side of a connection, and the answer that calls it.

    Attributes:
        tool: The name of the one tool that it lists.
        received: The name and arguments of each request during the latest `call`.
    """

    def __init__(self, answer: Any, tool: str) -> None:
        self.tool = tool
        self.client: Any = None
        self.received: list[tuple[str, JsonObject]] = []
        self._answer, self._served = answer, Served([])

    async def call(
        self, served: Served, name: str = "", arguments: JsonObject | None = None
    ) -> Outcome:
        """Have the answer make one call, to which the server gives `served`."""
        self._served, self.received = served, []
        sent = {"item": "Trail Runner"} if arguments is None else copy.deepcopy(arguments)
        pending = attempt(served.described(), self._answer, self.client, name or self.tool, sent)
        outcome = await pending.awaited()
        if not self.received and "'coroutine'" in str(outcome.error):
            outcome.returned(AWAIT)
        return outcome

    async def on_list_tools(self, context: Any, params: Any) -> Any:
        from mcp import types

        tool = types.Tool(name=self.tool, input_schema={"type": "object"})
        return types.ListToolsResult(tools=[tool])

    async def on_call_tool(self, context: Any, params: Any) -> Any:
        from mcp import MCPError, types

        # To a server, no arguments and empty arguments are the same.
        self.received.append((params.name, params.arguments or {}))
        served = self._served
        if served.is_refused:
            raise MCPError(types.INTERNAL_ERROR, "The warehouse is closed.")
        blocks = [NOT_TEXT.get(text, {"type": "text", "text": text}) for text in served.texts]
        result = {"content": blocks, "structured_content": copy.deepcopy(served.structured)}
        return types.CallToolResult.model_validate({**result, "is_error": served.is_error})


@asynccontextmanager
async def connected(answer: Any, rng: Random) -> AsyncIterator[Warehouse]:
    """Keep one client connected to a new server while the block runs."""
    import mcp
    from mcp.server.lowlevel import Server

    warehouse = Warehouse(answer, f"Stock-room.{draw.tool_name(rng)}")
    server = Server(
        "warehouse", on_list_tools=warehouse.on_list_tools, on_call_tool=warehouse.on_call_tool
    )
    # Leaving `async with` on an exception would wrap it in a group, and hide a broken rule.
    stack = AsyncExitStack()
    try:
        warehouse.client = await stack.enter_async_context(mcp.Client(server))
        yield warehouse
    finally:
        await stack.aclose()
