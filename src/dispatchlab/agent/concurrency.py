"""The functions that run one turn's calls side by side, each with its own deadline."""

import asyncio
import contextvars
import inspect
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from dispatchlab.agent.dispatching import bind_call, validate_arguments
from dispatchlab.agent.registry import Tool, Tools, called_as
from dispatchlab.agent.results import ToolResult, error_result
from dispatchlab.transcript import JsonObject, ToolCall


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
        with called_as(call.name):
            if inspect.iscoroutinefunction(tool):
                pending = tool(**keywords)
            else:
                pending = _start_in_a_thread(tool, keywords)
            async with asyncio.timeout(timeout):
                value = await pending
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


def _start_in_a_thread(tool: Tool, keywords: JsonObject) -> asyncio.Future[Any]:
    """Start a plain function at once. In a shared pool its time could run out while it queued."""

    def run() -> Any:
        try:
            return tool(**keywords)
        except StopIteration as error:
            # A future cannot carry this exception, and would wait until the deadline.
            raise RuntimeError("The tool raised StopIteration.") from error

    thread = ThreadPoolExecutor(max_workers=1)
    started = thread.submit(contextvars.copy_context().run, run)
    thread.shutdown(wait=False)
    return asyncio.wrap_future(started)
