"""The functions that run one turn's calls side by side, each with its own deadline."""

import asyncio
import inspect
from collections.abc import Sequence

from dispatchlab.agent.dispatching import bind_call, validate_arguments
from dispatchlab.agent.registry import Tools
from dispatchlab.agent.results import ToolResult, error_result
from dispatchlab.transcript import ToolCall


async def execute_all(
    calls: Sequence[ToolCall], registry: Tools, timeout: float = 30
) -> list[ToolResult]:
    """Run the calls side by side, and return one result for each, in the order of the calls."""
    return await asyncio.gather(*(execute_async(call, registry, timeout) for call in calls))


async def execute_async(call: ToolCall, registry: Tools, timeout: float = 30) -> ToolResult:
    """Run a call as `execute` does, but with a deadline in seconds, and `async` tools too.

    A plain function runs in a thread. Python cannot stop a thread, so after a timeout its work may
    still complete: make writes idempotent.
    """
    try:
        tool, keywords = bind_call(call.name, call.arguments, registry)
        keywords = validate_arguments(tool, keywords)
        async with asyncio.timeout(timeout):
            if inspect.iscoroutinefunction(tool):
                value = tool(**keywords)
            else:
                value = await asyncio.to_thread(tool, **keywords)
            if inspect.isawaitable(value):
                value = await value
            return ToolResult.of(call, value)
    except asyncio.CancelledError:
        task = asyncio.current_task()
        if task is not None and task.cancelling():
            raise
        return error_result(call, RuntimeError("Something that the tool awaited was cancelled."))
    except Exception as error:
        return error_result(call, error)
