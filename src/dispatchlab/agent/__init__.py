"""The finished agent: the code that the lessons build, ready to be copied to work."""

from dispatchlab.agent.adapters import ChatAdapter, MessagesAdapter, ResponsesAdapter
from dispatchlab.agent.agent import Agent
from dispatchlab.agent.budgets import Budget, BudgetExceeded
from dispatchlab.agent.concurrency import execute_all
from dispatchlab.agent.dispatching import BadCall, dispatch, validate_arguments
from dispatchlab.agent.loop import TurnLimitReached, run_loop, trim_history
from dispatchlab.agent.mcp import mcp_tools
from dispatchlab.agent.registry import Registry
from dispatchlab.agent.replies import FailedReply, TruncatedReply
from dispatchlab.agent.results import (
    ToolResult,
    error_result,
    execute,
    failure,
    run_call,
    to_content,
)
from dispatchlab.agent.retries import Retry
from dispatchlab.agent.safety import idempotent, restrict
from dispatchlab.agent.schemas import tool_definitions, tool_schema
from dispatchlab.agent.streams import StreamCut
from dispatchlab.agent.strict import strict_schema
from dispatchlab.transcript import ToolCall

__all__ = [
    "Agent",
    "BadCall",
    "Budget",
    "BudgetExceeded",
    "ChatAdapter",
    "FailedReply",
    "MessagesAdapter",
    "Registry",
    "ResponsesAdapter",
    "Retry",
    "StreamCut",
    "ToolCall",
    "ToolResult",
    "TruncatedReply",
    "TurnLimitReached",
    "dispatch",
    "error_result",
    "execute",
    "execute_all",
    "failure",
    "idempotent",
    "mcp_tools",
    "restrict",
    "run_call",
    "run_loop",
    "strict_schema",
    "to_content",
    "tool_definitions",
    "tool_schema",
    "trim_history",
    "validate_arguments",
]
