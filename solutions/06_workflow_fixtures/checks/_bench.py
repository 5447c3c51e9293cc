"""Runs the finished loop against a learner's fixtures."""

import json
from dataclasses import dataclass
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Outcome, attempt, require, same, show, word
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator
from dispatchlab.sim.redaction import embedded_json
from dispatchlab.transcript import JsonObject, calls_in

MAX_TURNS = 3
Call = tuple[str, JsonObject]


def order_number(rng: Random) -> str:
    return str(rng.randrange(10_000, 100_000))


def look_up(order_id: str) -> Call:
    return "look_up_order", {"order_id": order_id}


def search(query: str) -> Call:
    return "search_tickets", {"query": query}


def workflow_of(name: str, call: Call, content: str, call_id: str = "call_1") -> JsonObject:
    calls = [{"id": call_id, "name": call[0], "arguments": json.dumps(call[1])}]
    return {
        "name": name,
        "workflow": {"run": {"toolCalls": calls}, "response": {"content": content}},
    }


@dataclass(frozen=True)
class Turn:
    """What followed one message from the customer."""

    outcome: Outcome
    added: list[JsonObject]

    @property
    def given(self) -> str:
        return self.outcome.given

    def reply(self, advice: str = "") -> str:
        if isinstance(self.outcome.error, agent.TurnLimitReached):
            advice = "The fixtures kept making calls. Which one answers once the results are in?"
        return str(self.outcome.returned(advice))

    def made(self, calls: list[Call], advice: str) -> None:
        """These calls came in one reply, in any order, and no others came."""
        self.reply(advice)
        rounds = [made for message in self.added if (made := calls_in(message))]
        got = [(c.name, embedded_json(c.arguments)) for made in rounds for c in made]
        said = "; then ".join(", ".join(f"{c.name} {c.arguments}" for c in r) for r in rounds)
        wanted = ", ".join(f"{name} {json.dumps(arguments)}" for name, arguments in calls)
        require(
            len(rounds) <= 1
            and len(got) == len(calls)
            and all(any(same(one, call) for one in got) for call in calls),
            f"{self.given}\nThe model called: {said or 'nothing'}\n"
            f"It should call: {wanted or 'nothing'}\n{advice}",
        )

    def quotes(self, tool: str, advice: str) -> None:
        reply = self.reply()
        ids = [c.id for message in self.added for c in calls_in(message) if c.name == tool]
        results = [m["content"] for m in self.added if m.get("tool_call_id") in ids]
        require(results, f"{self.given}\nThe model said {show(reply)}, and never called {tool}.")
        require(
            results[-1] in reply,
            f"{self.given}\n{tool} gave {results[-1]}\n"
            f"The reply was {show(reply)}, which does not hold that.\n{advice}",
        )

    def matched_nothing(self, advice: str) -> None:
        require(
            getattr(self.outcome.error, "code", None) == "no_fixture_matched" and not self.added,
            f"{self.given}\nA fixture answered, and none should have.\n{advice}",
        )


class Bench:
    """A simulator with the fixtures from `answer(*args)`, and tools with unguessable results.

    `look_up_order` returns `trouble` when that is set, or raises it if it is an exception.
    """

    def __init__(self, rng: Random, answer: Any, *args: object) -> None:
        self._given = f"We called your function with {', '.join(map(show, args))}."
        data = attempt(self._given, answer, *args).returned()
        require(
            isinstance(data, dict | list),
            f"{self._given}\nIt returned {show(data)}. Return a fixture, or a list of them.",
        )
        loaded = attempt(
            f"{self._given} Then we loaded the fixtures.", Simulator.from_fixtures, data
        )
        self._client = loaded.returned().openai(max_retries=0)
        self._messages: list[JsonObject] = []
        self.trouble: object = None

        def look_up_order(order_id: str) -> object:
            if isinstance(self.trouble, Exception):
                raise self.trouble
            return self.trouble or {"ok": True, "order_id": order_id, "item": word(rng)}

        def search_tickets(query: str, limit: int = 5) -> object:
            return {"ok": True, "tickets": [{"subject": word(rng)}]}

        shop = Shop()
        self.tools = {tool.__name__: shop.logged(tool) for tool in (look_up_order, search_tickets)}

    def ask(self, question: str, context: str = "", *, afresh: bool = False) -> Turn:
        """`context` is a sentence for the learner about what else is going on."""
        if afresh:
            self._messages.clear()
        self._messages.append({"role": "user", "content": question})
        start = len(self._messages)
        given = f"{self._given}\nThe customer said {question!r}. {context}".rstrip()
        outcome = attempt(
            given, agent.run_loop, self._client, self._messages, self.tools, MAX_TURNS
        )
        return Turn(outcome, self._messages[start:])
