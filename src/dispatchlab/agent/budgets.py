"""Limits on what one message from the user may cost."""

import json
from collections import Counter
from dataclasses import dataclass, field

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


@dataclass
class Used:
    """What one message from the user has cost so far.

    Attributes:
        calls: How often each call was asked for, by its `fingerprint`.
    """

    turns: int = 0
    tokens: int = 0
    calls: Counter[str] = field(default_factory=Counter)


class Spending:
    """The account that holds one message from the user to a budget."""

    def __init__(self, budget: Budget, used: Used | None = None) -> None:
        self._budget = budget
        self.used = used or Used()

    def before_request(self) -> None:
        """Count a request, or raise if the budget has no room for it."""
        if self.used.turns >= self._budget.max_turns:
            raise TurnLimitReached(f"No answer after {self.used.turns} requests.")
        if self._budget.max_tokens is not None and self.used.tokens >= self._budget.max_tokens:
            raise BudgetExceeded(f"Used {self.used.tokens} of {self._budget.max_tokens} tokens.")
        self.used.turns += 1

    def after_reply(self, reply: Reply) -> None:
        """Count a reply's tokens and calls, and raise if a call has come too often."""
        self.used.tokens += (reply.input_tokens or 0) + (reply.output_tokens or 0)
        self.used.calls.update(map(fingerprint, reply.calls))
        for call, times in self.used.calls.most_common(1):
            if times > self._budget.max_identical_calls:
                raise BudgetExceeded(f"The model asked {times} times for {call}.")


def fingerprint(call: ToolCall) -> str:
    """Describe what a call asks for, whatever its id, its spacing or the order of its keys."""
    try:
        return f"{call.name} {json.dumps(json.loads(call.arguments or '{}'), sort_keys=True)}"
    except (ValueError, RecursionError):
        return f"{call.name} {call.arguments}"
