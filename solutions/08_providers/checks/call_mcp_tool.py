from contextlib import AsyncExitStack
from dataclasses import dataclass
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, Outcome, attempt, require, same, show, word
from dispatchlab.transcript import JsonObject

exercise = Exercise(
    hints=[
        "Only one line is asynchronous: result = await client.call_tool(name, arguments). The "
        "rest is ordinary Python on result.is_error, .content and .structured_content.",
        "Join the text first, since a success and a failure both need it. An image block has no "
        ".text, so filter on block.type.",
        "Look at is_error before anything else. Then test structured_content with 'is None': an "
        "empty dict is still an answer.",
    ],
    why="There is no try block, because a tool's failure arrives as a value. `is_error` is read "
    "first, since a failure may have content too. From here on it has our usual shape, so no "
    "adapter needs to know that the tool was on a server.",
    finished=[agent.mcp_tools],
)

_NOT_TEXT = {
    "an image": {"type": "image", "data": "AAAA", "mime_type": "image/png"},
    "a sound": {"type": "audio", "data": "AAAA", "mime_type": "audio/wav"},
}
_AWAIT = "Did you await client.call_tool?"


@dataclass
class _Exchange:
    outcome: Outcome
    sent: tuple[str, JsonObject]
    received: list[tuple[str, JsonObject]]


async def _exchange(
    answer: Any,
    rng: Random,
    texts: list[str],
    structured: JsonObject | None = None,
    *,
    is_error: bool = False,
) -> _Exchange:
    """Run the answer against a real server in memory. A text may be a key of `_NOT_TEXT`."""
    import mcp
    from mcp import types
    from mcp.server.lowlevel import Server

    name, arguments = f"{word(rng)}.{word(rng)}", {"name": word(rng), "sizes": [rng.randint(1, 50)]}
    blocks = [_NOT_TEXT.get(text, {"type": "text", "text": text}) for text in texts]
    result = {"content": blocks, "structured_content": structured, "is_error": is_error}
    received: list[tuple[str, JsonObject]] = []

    async def list_tools(context: Any, params: Any) -> Any:
        return types.ListToolsResult(tools=[types.Tool(name=name, input_schema={"type": "object"})])

    async def call_tool(context: Any, params: Any) -> Any:
        received.append((params.name, params.arguments))
        return types.CallToolResult.model_validate(result)

    shown = ", ".join(text if text in _NOT_TEXT else repr(text) for text in texts)
    given = (
        f"The server's result had is_error={is_error}, the blocks [{shown}] "
        f"and structured_content={structured}."
    )
    server = Server("warehouse", on_list_tools=list_tools, on_call_tool=call_tool)
    # Leaving `async with` on an exception would wrap it in a group, and hide a broken rule.
    stack = AsyncExitStack()
    try:
        client = await stack.enter_async_context(mcp.Client(server))
        outcome = await attempt(given, answer, client, name, dict(arguments)).awaited()
    finally:
        await stack.aclose()
    outcome.returned("" if received else _AWAIT)
    return _Exchange(outcome, (name, arguments), received)


def _failure_message(outcome: Outcome) -> str:
    value = outcome.value
    message = value.get("message") if isinstance(value, dict) else None
    require(
        isinstance(message, str) and same(value, agent.failure("tool_failed", message)),
        f"{outcome.given}\nYou returned {show(value)}, not agent.failure('tool_failed', ...).\n"
        "Nothing is raised when an MCP tool fails. Do you look at is_error first?",
    )
    return str(message)


@exercise.rule("The server gets the call once", cases=[False, True])
async def calls_once(answer: Any, rng: Random, is_error: bool) -> None:
    exchange = await _exchange(answer, rng, [word(rng)], is_error=is_error)
    require(
        same(exchange.received, [exchange.sent]),
        f"The name and arguments were {show(exchange.sent)}, and is_error would be {is_error}.\n"
        f"The server got these calls: {show(exchange.received)}.\n"
        + ("" if exchange.received else _AWAIT),
    )


@exercise.rule("Structured content comes first")
async def structured_first(answer: Any, rng: Random) -> None:
    values: list[JsonObject] = [{"result": [rng.randint(1, 50), word(rng)]}, {}]
    for value in values:
        exchange = await _exchange(answer, rng, [word(rng)], value)
        exchange.outcome.equals(value, "Return it as it is, unless it is None.")


@exercise.rule("Otherwise, all of the text")
async def all_text(answer: Any, rng: Random) -> None:
    first, second = f" {word(rng)}", str(rng.randint(1, 50))
    cases: list[tuple[list[str], str]] = [
        ([second], second),
        (["an image", first, "a sound", second], f"{first}\n{second}"),
        ([], ""),
    ]
    for texts, expected in cases:
        exchange = await _exchange(answer, rng, texts)
        exchange.outcome.equals(expected, "Join every text block as it is, and no other block.")


@exercise.rule("An error becomes a failure", cases=[None, {"code": 7}])
async def error_is_failure(answer: Any, rng: Random, structured: JsonObject | None) -> None:
    first, second = word(rng), word(rng)
    exchange = await _exchange(answer, rng, [first, "an image", second], structured, is_error=True)
    message = _failure_message(exchange.outcome)
    require(
        first in message and second in message,
        f"{exchange.outcome.given}\nYour message, {message!r}, does not hold all of that text.",
    )


@exercise.rule("A failure's message is never empty", cases=[[], [""], ["an image"]])
async def empty_error(answer: Any, rng: Random, texts: list[str]) -> None:
    outcome = (await _exchange(answer, rng, texts, is_error=True)).outcome
    require(
        _failure_message(outcome).strip(),
        f"{outcome.given}\nYour failure's message is empty. Supply some words of your own.",
    )
