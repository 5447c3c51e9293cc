"""Tools, calls and histories to give an answer, and ways to read what it made of them."""

import json
from collections.abc import Sequence
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.agent.registry import Tool
from dispatchlab.checking import require, show, word
from dispatchlab.shop.log import Attempt, logged
from dispatchlab.transcript import JsonObject, Reply, ToolCall, calls_in, chat_message, text_of

SLOW_ORDER = "5000"


class Bench:
    """Two small tools that note their runs, and calls for them with ids that never repeat."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._numbers = rng.sample(range(1, 100), 20)
        self._attempts: list[Attempt] = []
        status = word(rng)

        def look_up_order(order_id: str) -> object:
            if order_id == SLOW_ORDER:
                raise TimeoutError
            return {"order_id": order_id, "status": status}

        def search_tickets(query: str = "") -> object:
            return f"No {status} ticket mentions {query!r}."

        self._quiet: dict[str, Tool] = {t.__name__: t for t in (look_up_order, search_tickets)}
        self.registry = {n: logged(tool, self._attempts, []) for n, tool in self._quiet.items()}

    def call(self, name: str, arguments: str) -> ToolCall:
        return ToolCall(f"call_{self._numbers.pop()}", name, arguments)

    def look_up(self, order_id: str = "") -> ToolCall:
        order_id = order_id or str(self._rng.randint(1000, 4999))
        return self.call("look_up_order", f'{{"order_id":"{order_id}"}}')

    def search(self) -> ToolCall:
        return self.call("search_tickets", json.dumps({"query": word(self._rng)}))

    def bad_day(self) -> Reply:
        """Three calls that fail in different ways, then a good one."""
        failing = [
            self.call(word(self._rng), "{}"),
            self.call("search_tickets", '{"query":'),
            self.look_up(SLOW_ORDER),
        ]
        self._rng.shuffle(failing)
        return Reply(calls=[*failing, self.search()])

    def with_a_repeat(self) -> Reply:
        """Three calls, of which the last differs from the second only by its id."""
        second = self.look_up()
        return Reply(calls=[self.search(), second, self.call(second.name, second.arguments)])

    def turn(self, reply: Reply) -> list[JsonObject]:
        """The messages that a reply should add to a history. It leaves no trace in `runs`."""
        results = [agent.execute(call, self._quiet).to_chat() for call in reply.calls]
        return [chat_message(reply), *results]

    @property
    def runs(self) -> list[str]:
        return [f"{attempt.tool}({attempt.arguments})" for attempt in self._attempts]

    def must_have_run(self, given: str, calls: Sequence[ToolCall], advice: str) -> None:
        expected = [f"{call.name}({json.loads(call.arguments)})" for call in calls]
        require(
            self.runs == expected,
            f"{given}\nWhat ran: {', '.join(self.runs) or 'nothing'}."
            f"\nWhat should have: {', '.join(expected) or 'nothing'}.\n{advice}",
        )


def said(role: str, rng: Random) -> JsonObject:
    return {"role": role, "content": word(rng)}


def sdk_choice(message: JsonObject, finish_reason: str) -> Any:
    from openai.types.chat.chat_completion import Choice

    return Choice.model_validate({"index": 0, "message": message, "finish_reason": finish_reason})


def listed(calls: Sequence[ToolCall]) -> str:
    *others, last = [f"{call.id} ({call.name})" for call in calls]
    return f"{', '.join(others)} and {last}" if others else last


def _outline(message: Any) -> str:
    """What matters in a message, whether it is a dict or the SDK's object."""
    try:
        plain = json.loads(json.dumps(message, default=lambda value: value.to_dict()))
        role, text, calls = plain["role"], text_of(plain.get("content")), calls_in(plain)
    except (AttributeError, KeyError, TypeError, ValueError):
        return f"{show(message)}, which is not a whole message"
    if role == "tool":
        return f"the result for {plain.get('tool_call_id')}, {text!r}"
    parts = [repr(text)] if text else []
    parts += [f"{call.id} ({call.name} {call.arguments})" for call in calls]
    return f"the {role} message with {' and '.join(parts) or 'no text and no calls'}"


def must_hold(
    given: str, where: str, got: Sequence[Any], expected: Sequence[Any], advice: str
) -> None:
    """Break the rule at the first message that differs. Keys that carry nothing are ignored."""
    found, wanted = [_outline(m) for m in got], [_outline(m) for m in expected]
    for number, (one, other) in enumerate(zip(found, wanted, strict=False), start=1):
        require(
            one == other,
            f"{given}\nIn {where}, message {number} is {one}.\nIt should be {other}.\n{advice}",
        )
    if missing := wanted[len(found) :]:
        require(False, f"{given}\nMissing from the end of {where}: {missing[0]}.\n{advice}")
    if extra := found[len(wanted) :]:
        require(False, f"{given}\nOne too many at the end of {where}: {extra[0]}.\n{advice}")
