"""Tool results: whatever happens to a call becomes one result that the model can act on."""

import inspect
import json
import logging
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from dispatchlab.agent.dispatching import BadCall, bind_call, validate_arguments
from dispatchlab.agent.registry import Tools, called_as
from dispatchlab.transcript import JsonObject, ToolCall

log = logging.getLogger("dispatchlab.agent")
log.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class ToolResult:
    """The answer to one call, in no provider's format."""

    call_id: str
    content: str
    is_error: bool = False

    @classmethod
    def of(cls, call: ToolCall, value: object) -> "ToolResult":
        """Make the result of a call from its value. A dict whose `ok` is False is an error."""
        is_error = isinstance(value, dict) and value.get("ok") is False
        return cls(call.id, to_content(value), is_error)

    def to_chat(self) -> JsonObject:
        """Write the result as a tool message in Chat form."""
        return {"role": "tool", "tool_call_id": self.call_id, "content": self.content}


def run_call(call: Any, registry: Tools) -> JsonObject:
    """Run one of the SDK's `message.tool_calls`, and return the tool message that answers it."""
    neutral = ToolCall(call.id, call.function.name, call.function.arguments)
    return execute(neutral, registry).to_chat()


def execute(call: ToolCall, registry: Tools) -> ToolResult:
    """Run a call. A failure becomes an error result, never an exception."""
    try:
        tool, keywords = bind_call(call.name, call.arguments, registry)
        if inspect.iscoroutinefunction(tool):
            raise TypeError(f"{call.name} is async: run it with execute_all or Agent.")
        with called_as(call.name):
            return ToolResult.of(call, tool(**validate_arguments(tool, keywords)))
    except Exception as error:
        return error_result(call, error)


def error_result(call: ToolCall, error: Exception) -> ToolResult:
    """Tell the model what failed. An exception's text may hold secrets, so it is only logged."""
    if isinstance(error, BadCall):
        return ToolResult.of(call, failure("invalid_call", str(error)))
    log.error("Tool %s failed on call %s", call.name, call.id, exc_info=error)
    if isinstance(error, TimeoutError):
        report = failure("timeout", f"{call.name} did not answer in time.", retryable=True)
    elif isinstance(error, PermissionError):
        report = failure("permission_denied", f"This caller may not use {call.name} that way.")
    else:
        report = failure("tool_failed", f"{call.name} failed unexpectedly.")
    return ToolResult.of(call, report)


def failure(error_type: str, message: str, *, retryable: bool = False) -> JsonObject:
    """Build the value of a failed call, in the shape that all failures share."""
    return {"ok": False, "error_type": error_type, "message": message, "retryable": retryable}


def to_content(value: object) -> str:
    """Turn a tool's value into a result's text: a string as it is, anything else as JSON."""
    if isinstance(value, str):
        return value
    return json.dumps(to_jsonable_python(value, inf_nan_mode="null"), ensure_ascii=False)
