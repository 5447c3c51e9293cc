"""Runs the finished loop against a learner's fixtures."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Outcome, attempt, draw, require, same, show, word
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator
from dispatchlab.sim.redaction import embedded_json
from dispatchlab.transcript import JsonObject, calls_in

from ._direct import DirectClient

MAX_TURNS = 3
# Forms of an order's id. The later ones do not survive int, a cut, strip, lower or JSON by hand.
ORDER_FORMS = ("{}", "00{}", "{}" + "-0" * 150, ' Web-{} "b" \\ ')
Call = tuple[str, JsonObject]


def order_number(rng: Random, form: str = "{}") -> str:
    return form.format(draw.order_id(rng))


def unusual_results(rng: Random) -> list[object]:
    """List things that a tool may return or raise, other than a good result or a timeout."""
    return [
        agent.failure("not_found", f"There is no {word(rng)}."),
        agent.failure("unavailable", "Try again later.", retryable=True),
        KeyError("size"),
        PermissionError(),
        draw.awkward_text(rng),
        [],
        "",
    ]


def near_misses(order_id: str) -> list[str]:
    """List messages that come close to "where is", and do not contain it."""
    return [
        f"Cancel order {order_id}.", "Where can I buy laces? Mine is torn.", "Where's my parcel?",
        "Where are my boots?", "Whereis my parcel?", "Where  is it?", "Where\nis it?",
        "Where-is it?", "Tell me where it is.", "Here is my order's status.", "Is where I live ok?",
        "",
    ]  # fmt: skip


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
    used_fixture_result: bool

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
        has_each = all(any(same(one, call) for one in got) for call in calls)
        if len(rounds) <= 1 and len(got) == len(calls) and has_each:
            return
        said = "; then ".join(", ".join(f"{c.name} {show(c.arguments)}" for c in r) for r in rounds)
        wanted = ", ".join(f"{name} {show(json.dumps(arguments))}" for name, arguments in calls)
        require(
            False,
            f"{self.given}\nThe model called: {said or 'nothing'}\n"
            f"It should call: {wanted or 'nothing'}\n{advice}",
        )

    def quotes(self, tool: str, advice: str) -> None:
        reply = self.reply()
        ids = [c.id for message in self.added for c in calls_in(message) if c.name == tool]
        results = [m["content"] for m in self.added if m.get("tool_call_id") in ids]
        require(results, f"{self.given}\nThe model said {show(reply)}, and never called {tool}.")
        found = f"{self.given}\n{tool} gave {show(results[-1])}.\nThe reply was {show(reply)}"
        require(results[-1] in reply, f"{found}, which does not hold that.\n{advice}")
        require(
            not self.used_fixture_result,
            f"{found}, which quotes a result that no tool gave.\n"
            'A call\'s own "result" stands in for an empty one, so leave it out.',
        )

    def matched_nothing(self, advice: str) -> None:
        require(
            getattr(self.outcome.error, "code", None) == "no_fixture_matched" and not self.added,
            f"{self.given}\nA fixture answered, and none should have.\n{advice}",
        )


class Bench:
    """A simulator with the fixtures from `answer(*args)`, and tools with unguessable results.

    With `then`, the answer is called again with those arguments before the fixtures are loaded.

    Attributes:
        results: By a tool's name, what it returns in place of a good result, or raises.
        many_times: More turns than the answer could cover with one fixture for each.
    """

    def __init__(
        self, rng: Random, answer: Any, *args: object, then: Sequence[object] = ()
    ) -> None:
        self._given = f"We called your function with {', '.join(map(show, args))}."
        data = attempt(self._given, answer, *args).returned()
        require(
            isinstance(data, dict | list),
            f"{self._given}\nIt returned {show(data)}. Return a fixture, or a list of them.",
        )
        if then:
            self._given += f" We kept that, and called it with {', '.join(map(show, then))}."
            attempt(self._given, answer, *then).returned()
        loaded = attempt(
            f"{self._given} Then we loaded the fixtures.", Simulator.from_fixtures, data
        )
        self._simulator: Simulator = loaded.returned()
        self._messages: list[JsonObject] = []
        self.many_times = max(12, len(data) + 2)
        self.results: dict[str, object] = {}

        def give(tool: str, usual: JsonObject) -> object:
            result = self.results.get(tool, usual)
            if isinstance(result, Exception):
                raise result
            return result

        def look_up_order(order_id: str) -> object:
            return give("look_up_order", {"ok": True, "order_id": order_id, "item": word(rng)})

        def search_tickets(query: str, limit: int = 5) -> object:
            return give("search_tickets", {"ok": True, "tickets": [{"subject": word(rng)}]})

        shop = Shop()
        self.tools = {tool.__name__: shop.logged(tool) for tool in (look_up_order, search_tickets)}

    def open_with(self, system_prompt: str) -> None:
        """Start a new conversation that has a system message."""
        self._messages = [{"role": "system", "content": system_prompt}]

    def ask(self, question: str, context: str = "", *, afresh: bool = False) -> Turn:
        """Play one turn. `context` is a sentence for the learner about what else is going on."""
        if afresh:
            self._messages.clear()
        self._messages.append({"role": "user", "content": question})
        start, journal = len(self._messages), self._simulator.journal
        given = f"{self._given}\nThe customer said {show(question)}. {context}".rstrip()
        client = DirectClient(self._simulator)
        outcome = attempt(given, agent.run_loop, client, self._messages, self.tools, MAX_TURNS)
        return Turn(outcome, self._messages[start:], journal[-1].used_fixture_result)
