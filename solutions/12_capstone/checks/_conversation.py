"""Plays a script to a learner's bot, and reads what the model was told."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from dispatchlab.agent.registry import Tools
from dispatchlab.checking import Outcome, attempt, require, same, show, word
from dispatchlab.sim import Simulator
from dispatchlab.sim.script import Line


@dataclass(frozen=True)
class Conversation:
    outcome: Outcome
    simulator: Simulator
    messages: list[Any]
    last_words: str

    def require(self, condition: object, problem: str) -> None:
        require(condition, f"{self.outcome.given}\n{problem}")

    def contents(self, count: int) -> list[Any]:
        """The text of the `count` results, in a conversation that must have run to its end."""
        self.outcome.equals(self.last_words, "Did it stop before the model had its results?")
        sent = self.simulator.requests[-1]["messages"]
        found = [message["content"] for message in sent if message["role"] == "tool"]
        self.require(
            len(found) == count, f"The last request had {len(found)} results, not {count}."
        )
        return found

    def results(self, count: int) -> list[Any]:
        return [_parsed(content) for content in self.contents(count)]

    def require_failure(self, result: Any, error_type: str) -> None:
        wanted = {"ok": False, "error_type": error_type, "retryable": error_type == "timeout"}
        self.require(
            isinstance(result, dict)
            and all(same(result.get(key), value) for key, value in wanted.items())
            and isinstance(result.get("message"), str)
            and result["message"],
            f"The model was told {show(result)}.\nIt needs {show(wanted)}, with a message.",
        )

    def require_usable_history(self) -> None:
        following = [*self.messages, {"role": "user", "content": "Hello?"}]
        create = Simulator(["Hello."]).openai().chat.completions.create
        given = f"{self.outcome.given}\nThen we sent `messages` with the customer's next message."
        attempt(given, create, model="simulated", messages=following).returned(
            "Does each call that you added to `messages` have its result?"
        )


def converse(
    bot: Any,
    rng: Random,
    given: str,
    script: Sequence[Line],
    tools: Tools,
    *,
    scope: str = "message-1",
    max_turns: int | None = 4,
    earlier: Sequence[dict[str, str]] = (),
) -> Conversation:
    """After `script`, the model answers in words. A `max_turns` of None is not passed on."""
    last_words = f"Done, {word(rng)}."
    simulator = Simulator([*script, last_words])
    messages = [*earlier, {"role": "user", "content": "Can you help me?"}]
    limit = [] if max_turns is None else [max_turns]
    outcome = attempt(given, bot, simulator.openai(), messages, tools, scope, *limit)
    return Conversation(outcome, simulator, messages, last_words)


def _parsed(content: Any) -> Any:
    try:
        return json.loads(content)
    except (TypeError, ValueError):
        return content
