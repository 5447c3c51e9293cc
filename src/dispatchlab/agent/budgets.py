"""Limits on what one message from the user may cost."""

import json
from collections import Counter
from dataclasses import dataclass

from dispatchlab.agent.loop import TurnLimitReached
from dispatchlab.transcript import Reply, ToolCall


class BudgetExceeded(RuntimeError):
    """The agent stopped because it had used its tokens, or was going round in circles."""


@dataclass(frozen=True)
class Budget:
    """The limits on what one message from the user may cost.

    Attributes:
        max_turns: The most requests to the model.
        max_tokens: The tokens, in and out, after which no further request is made.
        max_identical_calls: The most times that the model may ask for the very same call.
    """

    max_turns: int = 8
    max_tokens: int | None = None
    max_identical_calls: int = 3


class Spending:
    """The part of a budget that has been used so far."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._turns = 0
        self._tokens = 0
        self._calls: Counter[str] = Counter()

    def before_request(self) -> None:
        """Count a request, or raise if the budget has no room for it."""
        if self._turns >= self._budget.max_turns:
            raise TurnLimitReached(f"No answer after {self._turns} requests.")
        if self._budget.max_tokens is not None and self._tokens >= self._budget.max_tokens:
            raise BudgetExceeded(f"Used {self._tokens} of {self._budget.max_tokens} tokens.")
        self._turns += 1

    def after_reply(self, reply: Reply) -> None:
        """Count a reply's tokens and calls, and raise if a call has come too often."""
        self._tokens += (reply.input_tokens or 0) + (reply.output_tokens or 0)
        self._calls.update(map(fingerprint, reply.calls))
        for call, times in self._calls.most_common(1):
            if times > self._budget.max_identical_calls:
                raise BudgetExceeded(f"The model asked {times} times for {call}.")


def fingerprint(call: ToolCall) -> str:
    """Describe what a call asks for, whatever its id, its spacing or the order of its keys."""
    try:
        return f"{call.name} {json.dumps(json.loads(call.arguments or '{}'), sort_keys=True)}"
    except (ValueError, RecursionError):
        return f"{call.name} {call.arguments}"
