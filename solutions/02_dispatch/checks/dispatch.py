import functools
import json
from collections.abc import Callable
from datetime import date
from random import Random
from types import MappingProxyType
from typing import Any

from dispatchlab import agent
from dispatchlab.agent.dispatching import bind_call
from dispatchlab.checking import Exercise, Outcome, attempt, draw, require, same, show, word
from dispatchlab.transcript import Step, active_transcript

exercise = Exercise(
    hints=[
        "Write the four steps one under the other: look up, parse, bind, call. Each of the first "
        "three can raise ValueError, and each of those messages needs the name in it.",
        "json.loads is happy with 'null' and '[]', so test what it returns with isinstance. For "
        "the keys, inspect.signature(tool).bind(**parsed) raises TypeError and runs nothing.",
        "Keep the last line, the one that calls the tool, outside every try block. Inside one, "
        "you cannot tell the tool's own TypeError or KeyError from a bad call.",
    ],
    why="Each try block wraps one line, and the call stands outside all of them. That is what "
    "lets the tool's own TypeError through while a bad key becomes a ValueError. `bind` applies "
    "Python's real rules for defaults, keyword-only parameters and **kwargs, so we need none.",
    finished=[agent.dispatch, bind_call],
)


class _Bench:
    """A registry of tools, which note each time that they run."""

    def __init__(self, rng: Random) -> None:
        self.runs: list[dict[str, Any]] = []
        self.result: object = word(rng)
        self.error: Exception | None = None

        def order(order_id: str, limit: int = 5) -> object:
            return self._ran(order_id=order_id, limit=limit)

        def nothing() -> object:
            return self._ran()

        def keyword_only(*, name: str, arguments: object = "none") -> object:
            return self._ran(name=name, arguments=arguments)

        def anything(order_id: str, **extra: object) -> object:
            return self._ran(order_id=order_id, **extra)

        @functools.wraps(order)
        def decorated(*args: Any, **kwargs: Any) -> object:
            return self._ran(
                **{"limit": 5, **dict(zip(("order_id", "limit"), args, strict=False)), **kwargs}
            )

        tools: dict[str, Callable[..., object]] = {
            "(order_id, limit=5)": order,
            "()": nothing,
            "(*, name, arguments='none')": keyword_only,
            "(order_id, **extra)": anything,
            "(order_id, limit=5), behind a decorator": decorated,
            "(order_id, limit=3), made by functools.partial": functools.partial(order, limit=3),
        }
        self.names = {signature: draw.tool_name(rng).title() for signature in tools}
        self.registry = {self.names[signature]: tool for signature, tool in tools.items()}

    def _ran(self, /, **received: object) -> object:
        self.runs.append(received)
        active_transcript().add(Step("run", f"The tool gets {show(received)}"))
        if self.error is not None:
            raise self.error
        return self.result

    def send(self, dispatch: Any, signature: str, arguments: str, registry: Any = None) -> Outcome:
        name = self.names.get(signature, signature)
        known = (
            f"whose parameters are {signature}" if signature in self.names else "an unknown name"
        )
        given = f"The model sent the arguments {show(arguments)} for {show(name)}, {known}."
        return attempt(given, dispatch, name, arguments, registry or self.registry)

    def must_run(self, outcome: Outcome, received: dict[str, Any]) -> None:
        outcome.returned()
        require(
            len(self.runs) == 1, f"{outcome.given}\nTools ran {len(self.runs)} times, not once."
        )
        require(
            same(self.runs[0], received),
            f"{outcome.given}\nThe tool got {show(self.runs[0])}, not {show(received)}.",
        )

    def must_refuse(self, dispatch: Any, signature: str, arguments: str, advice: str = "") -> None:
        outcome = self.send(dispatch, signature, arguments)
        require(not self.runs, f"{outcome.given}\nA tool ran, and nothing should have.\n{advice}")
        outcome.raised(ValueError, advice)


ORDER = "(order_id, limit=5)"
_FITTING: list[tuple[str, dict[str, Any], dict[str, Any]]] = [
    (ORDER, {"order_id": "?"}, {"limit": 5}),
    (ORDER, {"limit": 2, "order_id": "?"}, {}),
    (ORDER, {"order_id": 1042, "limit": None}, {}),
    (ORDER, {"order_id": " 007 ", "limit": "[1]"}, {}),
    (ORDER, {"order_id": "", "limit": 0}, {}),
    ("()", {}, {}),
    ("(*, name, arguments='none')", {"name": "?", "arguments": {"é": [1.5, True, "it's"]}}, {}),
    ("(order_id, **extra)", {"order_id": "?", "gift": False, "tool": ""}, {}),
    ("(order_id, **extra)", {"order_id": "?"}, {}),
    ("(order_id, limit=5), behind a decorator", {"order_id": "?"}, {"limit": 5}),
    ("(order_id, limit=3), made by functools.partial", {"order_id": "?"}, {"limit": 3}),
]
_NOT_JSON = [
    '{"order_id":',
    "{'order_id': '1'}",
    "order_id=1",
    '{"order_id": "1"} ok',
    "None",
    " ",
    "\n",
    '{"order_id": "1",}',
    '```json\n{"order_id": "1"}\n```',
    '{"order_id": "1"}{"order_id": "1"}',
    '{"order_id": "1\n2"}',
]
_NOT_OBJECTS = ["null", "[]", "0", "false", '""', '"{}"', '["1042"]', '[["order_id", "1"]]']
_MISFITS = [
    (ORDER, "{}"),
    (ORDER, ""),
    (ORDER, '{"orderId": "1"}'),
    (ORDER, '{"order_id": "1", "urgent": true}'),
    (ORDER, '{"order_id": "1", "urgent": null}'),
    (ORDER, '{"Order_Id": "1"}'),
    (ORDER, '{"order_id ": "1"}'),
    ("()", '{"order_id": "1"}'),
    ("(*, name, arguments='none')", '{"arguments": 1}'),
    ("(order_id, **extra)", '{"gift": true}'),
    ("(order_id, limit=5), behind a decorator", '{"limit": 1}'),
]
_REFUSED = [("no_such_tool", "{}"), (ORDER, "{"), (ORDER, "[]"), *_MISFITS[:4]]


def _any_value(rng: Random) -> object:
    return draw.awkward_text(rng) if draw.chance(rng, 0.3) else draw.json_value(rng)


@exercise.rule("Calls the named tool once", part="calls", cases=_FITTING, tries=3)
def calls_once(
    dispatch: Any, rng: Random, case: tuple[str, dict[str, Any], dict[str, Any]]
) -> None:
    signature, members, defaults = case
    members = {key: _any_value(rng) if value == "?" else value for key, value in members.items()}
    bench = _Bench(rng)
    for registry in (bench.registry, MappingProxyType(bench.registry)):
        bench.runs.clear()
        outcome = bench.send(dispatch, signature, json.dumps(members), registry)
        bench.must_run(outcome, members | defaults)


@exercise.rule("Returns the tool's value unchanged", part="calls")
def returns_value(dispatch: Any, rng: Random) -> None:
    bench = _Bench(rng)
    values = [None, 0, "", '{"a": 1}', {"ok": False}, [2, (1,), 2], date(2026, 3, 6), 1 / 3, len]
    # The call is the same each time, so a result that was kept from the last one shows.
    arguments = json.dumps({"order_id": draw.order_id(rng)})
    for value in [*values, KeyError("x"), draw.awkward_text(rng)]:
        bench.result = value
        outcome = bench.send(dispatch, ORDER, arguments)
        require(
            outcome.returned() is bench.result,
            f"The tool returned {show(bench.result)}, but dispatch returned "
            f"{show(outcome.value)}.\nReturn the very object that the tool gave you this time.",
        )


@exercise.rule("An empty string means no arguments", part="calls")
def empty_string(dispatch: Any, rng: Random) -> None:
    bench = _Bench(rng)
    outcome = bench.send(dispatch, "()", "")
    bench.must_run(outcome, {})
    outcome.equals(bench.result)


@exercise.rule("Refuses an unknown name", part="refusals")
def unknown_name(dispatch: Any, rng: Random) -> None:
    bench = _Bench(rng)
    real = bench.names["()"]
    near_misses = (real.lower(), real[:-1], f"{real}s", f"{real} ", f"functions.{real}")
    for name in (draw.tool_name(rng), *near_misses, "", "copy", "dict"):
        for arguments in ("{}", ""):
            bench.must_refuse(dispatch, name, arguments, "Only an exact name may run a tool.")


@exercise.rule("Refuses text that is not JSON", part="refusals", cases=_NOT_JSON)
def not_json(dispatch: Any, rng: Random, arguments: str) -> None:
    for signature in (ORDER, "()"):
        _Bench(rng).must_refuse(dispatch, signature, arguments)


@exercise.rule("Refuses JSON that is not an object", part="refusals", cases=_NOT_OBJECTS)
def not_an_object(dispatch: Any, rng: Random, arguments: str) -> None:
    for signature in (ORDER, "()"):
        _Bench(rng).must_refuse(dispatch, signature, arguments, "Only {...} is a JSON object.")


@exercise.rule("Refuses keys that do not fit", part="refusals", cases=_MISFITS)
def misfit(dispatch: Any, rng: Random, case: tuple[str, str]) -> None:
    fitting = _Bench(rng).send(dispatch, ORDER, json.dumps({"order_id": word(rng)}))
    fitting.returned("These keys do fit. Refuse only those that do not.")
    _Bench(rng).must_refuse(dispatch, *case, "Can you test the keys without calling the tool?")


@exercise.rule("Each refusal names the tool", part="refusals", cases=_REFUSED)
def names_the_tool(dispatch: Any, rng: Random, case: tuple[str, str]) -> None:
    bench = _Bench(rng)
    signature = case[0] if case[0] in bench.names else f"{draw.tool_name(rng).title()}_v2" * 9
    outcome = bench.send(dispatch, signature, case[1])
    message = str(outcome.raised(ValueError))
    require(
        bench.names.get(signature, signature) in message,
        f"{outcome.given}\nYour message, {message!r}, does not hold that name.",
    )


@exercise.rule(
    "The tool's own exceptions pass through",
    part="errors",
    cases=[
        TypeError, KeyError, ValueError, AttributeError, TimeoutError, json.JSONDecodeError,
        IndexError, RuntimeError, OSError, StopIteration, Exception,
    ],
)  # fmt: skip
def passes_through(dispatch: Any, rng: Random, kind: Any) -> None:
    bench = _Bench(rng)
    text = f"{draw.tool_name(rng)}() missing 1 required positional argument: 'x'"
    error: Exception = kind(text, "", 0) if kind is json.JSONDecodeError else kind(text)
    bench.error, before = error, error.args
    outcome = bench.send(dispatch, ORDER, json.dumps({"order_id": word(rng)}))
    did = f"raised {show(outcome.error)}" if outcome.error else f"returned {show(outcome.value)}"
    require(
        outcome.error is error and error.args == before,
        f"The call was fine, but the tool itself raised {kind.__name__}. You {did}.\n"
        "That same exception should come out. Is the call inside a try block?",
    )
    require(len(bench.runs) == 1, f"The tool raised, and you ran it {len(bench.runs)} times.")


@exercise.rule(
    "The registry is left as it was",
    part="errors",
    cases=[("()", "{}", None), ("()", "{}", KeyError("x")), *((*c, None) for c in _REFUSED[:4])],
)
def registry_unchanged(dispatch: Any, rng: Random, case: tuple[str, str, Any]) -> None:
    bench = _Bench(rng)
    before, bench.error = list(bench.registry.items()), case[2]
    outcome = bench.send(dispatch, case[0], case[1])
    require(
        list(bench.registry.items()) == before,
        f"{outcome.given}\nThen the registry was different. Do you pop from it, or add to it?",
    )
