"""Tools, calls and histories to give an answer, and ways to read what it made of them."""

import inspect
import itertools
import json
import threading
import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple

from dispatchlab import agent
from dispatchlab.agent.registry import Tool
from dispatchlab.checking import draw, require, show, word
from dispatchlab.shop.log import logged
from dispatchlab.transcript import JsonObject, Reply, ToolCall, chat_message, text_of

SLOW_ORDER, BROKEN_ORDER, STAFF_ORDER, UNKNOWN_ORDER = "5000", "6000", "7000", "9999"
_ERRORS = {SLOW_ORDER: TimeoutError, BROKEN_ORDER: RuntimeError, STAFF_ORDER: PermissionError}
_HEAD_START_SECONDS = 0.05
_signatures: dict[str, inspect.Signature] = {}


def _tools(status: str, note_run: Callable[[str], None]) -> dict[str, Tool]:
    def search_tickets(query: str = "") -> object:
        note_run(f"search_tickets({show(query)})")
        return f" No {status} ticket mentions {query}\n" if query else ""

    def look_up_order(order_id: str) -> object:
        note_run(f"look_up_order({order_id!r})")
        if order_id in _ERRORS:
            raise _ERRORS[order_id]
        if order_id == UNKNOWN_ORDER:
            return agent.failure("not_found", "There is no such order.")
        return {"order_id": order_id, "status": status}

    tools: dict[str, Any] = {"search_tickets": search_tickets, "look_up_order": look_up_order}
    for name, tool in tools.items():
        # Each call of a tool asks for its signature twice, which takes longer than the call.
        if name not in _signatures:
            _signatures[name] = inspect.signature(tool)
        tool.__signature__ = _signatures[name]
    return tools


class _Effect(NamedTuple):
    """What one call should lead to: its result's content, and the tool's run if it has one."""

    content: str
    runs: list[str]


class Bench:
    """A pair of small tools that note their runs, and a source of calls for them with new ids."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        later_ids = (f"call_{number}" for number in itertools.count(9999, -1))
        self._ids = itertools.chain(draw.call_ids(rng, 5), later_ids)
        self._status = word(rng)
        self._effects: dict[tuple[str, str], _Effect] = {}
        self._home = threading.current_thread()
        self._arrivals = itertools.count()
        self.runs: list[str] = []
        tools = _tools(self._status, self._note_run)
        self.registry = {name: logged(tool, [], []) for name, tool in tools.items()}

    def _note_run(self, run: str) -> None:
        # Calls that are started side by side would otherwise end in order by luck.
        if threading.current_thread() is not self._home and next(self._arrivals) == 0:
            time.sleep(_HEAD_START_SECONDS)
        self.runs.append(run)

    def call(self, name: str, arguments: str) -> ToolCall:
        return ToolCall(next(self._ids), name, arguments)

    def again(self, call: ToolCall) -> ToolCall:
        return self.call(call.name, call.arguments)

    def look_up(self, order_id: str = "") -> ToolCall:
        return self.call(
            "look_up_order", f'{{"order_id":"{order_id or draw.order_id(self._rng)}"}}'
        )

    def search(self, query: str = "") -> ToolCall:
        return self.call("search_tickets", json.dumps({"query": query or word(self._rng)}))

    def untidy(self, length: int | None = None) -> Reply:
        """Make a reply whose text, arguments and results change if they are tidied or cut."""
        query, text = (f"{draw.awkward_text(self._rng)[:length]}\n" for _ in range(2))
        calls = [
            self.search(query),
            self.call("search_tickets", ""),
            self.call("search_tickets", ' { "query" : "Café boots" }\n'),
        ]
        return Reply(text, calls)

    def failing(self) -> list[ToolCall]:
        """Make a call for each way to fail, in any order."""
        calls = [
            self.call(draw.tool_name(self._rng).title(), "{}"),
            self.call("search_tickets", '{"query":'),
            *map(self.look_up, (*_ERRORS, UNKNOWN_ORDER)),
        ]
        self._rng.shuffle(calls)
        return calls

    def with_repeats(self, count: int) -> Reply:
        """Make `count` calls, of which the third and the last repeat the second.

        The third has a new id, and the last has not.
        """
        first, second = self.search(), self.look_up()
        third = self.again(second)
        return Reply(
            calls=[first, second, third, *(self.search() for _ in range(count - 4)), second]
        )

    def _effect(self, call: ToolCall) -> _Effect:
        """Try a call on a second pair of tools, so that it leaves no trace in `runs`."""
        key = call.name, call.arguments
        if key not in self._effects:
            runs: list[str] = []
            result = agent.execute(call, _tools(self._status, runs.append))
            self._effects[key] = _Effect(result.content, runs)
        return self._effects[key]

    def turn(self, reply: Reply) -> list[JsonObject]:
        """List the messages that a reply should add to a history."""
        results = [agent.ToolResult(c.id, self._effect(c).content).to_chat() for c in reply.calls]
        return [chat_message(reply), *results]

    def must_have_run(self, given: str, calls: Sequence[ToolCall], advice: str) -> None:
        expected = [run for call in calls for run in self._effect(call).runs]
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
    *others, last = [f"{call.id!r} ({call.name})" for call in calls]
    return f"{', '.join(others)} and {last}" if others else last


def _essentials(message: Any) -> JsonObject | None:
    """Name each part that matters in a dict or in the SDK's object. Give None if it is neither."""
    try:
        plain = json.loads(json.dumps(message, default=lambda value: value.to_dict()))
        calls = plain.get("tool_calls") or ()
        parts = {"role": plain["role"]}
        if plain["role"] == "tool":
            parts["tool_call_id"] = plain.get("tool_call_id")
        if plain["role"] == "user":
            parts["name"] = plain.get("name")
        parts |= {"text": text_of(plain.get("content")), "number of calls": len(calls)}
        for number, call in enumerate(calls, start=1):
            parts[f"id of call {number}"] = call["id"]
            parts[f"type of call {number}"] = call.get("type")
            parts[f"name of call {number}"] = call["function"]["name"]
            parts[f"arguments of call {number}"] = call["function"]["arguments"]
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    return parts


def _outline(message: Any) -> str:
    parts = _essentials(message)
    if parts is None:
        return f"{show(message)}, which is not a whole message"
    if parts["role"] == "tool":
        return f"the result for {parts['tool_call_id']!r}, {show(parts['text'])}"
    text = show(parts["text"]) if parts["text"] else "no text"
    count = parts["number of calls"]
    calls = {0: "no calls", 1: "1 call"}.get(count, f"{count} calls")
    return f"the {parts['role']} message with {text} and {calls}"


def _difference(got: Any, expected: Any) -> str | None:
    """Say how a message differs from the expected one, or return None if it does not."""
    found, wanted = _essentials(got), _essentials(expected) or {}
    if found == wanted:
        return None
    if found is None or _outline(got) != _outline(expected):
        return f"is {_outline(got)}.\nIt should be {_outline(expected)}."
    part = next(part for part in wanted if found[part] != wanted[part])
    one, other = found[part], wanted[part]
    if show(one) == show(other):
        return f"has a change within the {len(other)} characters of the {part}, {show(other)}."
    return f"has {show(one)} as the {part}.\nIt should have {show(other)}."


def must_hold(
    given: str, where: str, got: Sequence[Any], expected: Sequence[Any], advice: str
) -> None:
    """Break the rule at the first message that differs. Keys that carry nothing are ignored."""
    if same_json(got, expected):
        return
    for number, pair in enumerate(zip(got, expected, strict=False), start=1):
        difference = _difference(*pair)
        require(not difference, f"{given}\nIn {where}, message {number} {difference}\n{advice}")
    for missing in expected[len(got) :]:
        require(False, f"{given}\nMissing from the end of {where}: {_outline(missing)}.\n{advice}")
    for extra in got[len(expected) :]:
        require(False, f"{given}\nOne too many at the end of {where}: {_outline(extra)}.\n{advice}")


def same_json(got: object, expected: object) -> bool:
    """Say whether both are the same plain data. On a history it is far quicker than `same`."""
    try:
        return json.dumps(got, sort_keys=True) == json.dumps(expected, sort_keys=True)
    except (TypeError, ValueError):
        return False
