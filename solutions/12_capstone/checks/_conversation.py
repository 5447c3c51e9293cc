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
    """One run of a learner's bot, and all that it left behind."""

    outcome: Outcome
    simulator: Simulator
    client: Any
    messages: list[Any]
    last_words: str

    def require(self, condition: object, problem: str) -> None:
        require(condition, f"{self.outcome.given}\n{problem}")

    def contents(self, count: int) -> list[Any]:
        """Give the text of the `count` results, in a conversation that must have run to its end."""
        self.outcome.equals(self.last_words, "Did it stop before the model had its results?")
        found = [result["content"] for result in results_in(self.last_sent())]
        self.require(
            len(found) == count, f"The last request had {len(found)} results, not {count}."
        )
        return found

    def results(self, count: int) -> list[Any]:
        return [parsed(content) for content in self.contents(count)]

    def last_sent(self) -> list[Any]:
        self.require(self.simulator.requests, "The bot made no request.")
        return list(self.simulator.requests[-1]["messages"])

    def require_requests(self, count: int, advice: str = "") -> None:
        self.outcome.returned()
        made = len(self.simulator.requests)
        self.require(made == count, f"The bot made {made} requests, not {count}. {advice}")

    def require_usable_history(self, results: int) -> None:
        """Demand that `messages` has at least this many results, and that the API takes it."""
        kept = len(results_in(self.messages))
        self.require(
            kept >= results,
            f"`messages` holds {kept} results, and the model was sent {results}. "
            "Do you add to it in place, and take nothing out?",
        )
        following = [*self.messages, {"role": "user", "content": "Hello?"}]
        self.simulator.use_script(["Hello."])
        create = self.client.chat.completions.create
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
    earlier: Sequence[Any] = (),
    after: Conversation | None = None,
) -> Conversation:
    """Play `script`, after which the model answers in words.

    A `max_turns` of None is not passed on. `after` is a conversation whose client is used again.
    """
    last_words = f"Done, {word(rng).replace('_', ' ')}."
    simulator = after.simulator if after else Simulator()
    simulator.honours_tool_choice = False
    simulator.use_script([*script, last_words])
    client = after.client if after else simulator.openai()
    messages = [*earlier, {"role": "user", "content": "Can you help me?"}]
    limit = [] if max_turns is None else [max_turns]
    outcome = attempt(given, bot, client, messages, tools, scope, *limit)
    return Conversation(outcome, simulator, client, messages, last_words)


def small_talk(turns: int) -> list[dict[str, str]]:
    """Write the earlier turns of a conversation, in which no tool was used."""
    turn = (("user", "Are you there?"), ("assistant", "Yes, I am here."))
    return [{"role": role, "content": text} for _ in range(turns) for role, text in turn]


def results_in(messages: Sequence[Any]) -> list[dict[str, Any]]:
    return [m for m in messages if isinstance(m, dict) and m.get("role") == "tool"]


def require_failure(given: str, result: Any, error_type: str, advice: str = "") -> None:
    wanted = {"ok": False, "error_type": error_type, "retryable": error_type == "timeout"}
    require(
        isinstance(result, dict)
        and all(same(result.get(key), value) for key, value in wanted.items())
        and isinstance(result.get("message"), str)
        and result["message"],
        f"{given}\nThe model was told {show(result)}.\n"
        f"It needs {show(wanted)}, with a message.\n{advice}",
    )


def parsed(content: Any) -> Any:
    try:
        return json.loads(content)
    except (TypeError, ValueError):
        return content
