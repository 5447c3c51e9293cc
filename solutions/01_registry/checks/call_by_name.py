import copy
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, Outcome, attempt, draw, require, same, show, word
from dispatchlab.shop import Shop

from ._tools import easily_confused

exercise = Exercise(
    hints=[
        "There are two steps: get the function out of the registry, then call it and return what "
        "it gives you.",
        "Put ** before the dict, inside the brackets of the call. You need no try and no if: "
        "square brackets and ** already raise the right exceptions.",
    ],
    why="`**` matches by name, so the order of the model's keys does not matter and defaults "
    "still apply. Square brackets raise a KeyError that shows the name, where .get would lead to "
    "a puzzling \"'NoneType' object is not callable\".",
    finished=[agent.dispatch],
)

_USUAL = "name: str = 'anyone', size: int = 42, *, note=''"


class OutOfStock(Exception):
    """An exception of the shop's own."""


class Basket:
    """An object that is equal only to itself."""

    def __repr__(self) -> str:
        return "<Basket>"


class _Desk:
    """A registry of tools with like names, which note their runs. `name` is the first of them."""

    def __init__(self, rng: Random, parameters: str = _USUAL) -> None:
        self.names = easily_confused(rng)[:6]
        self.name = self.names[0]
        self.parameters = parameters
        self.ran: list[str] = []
        self.received: dict[str, Any] = {}
        self.value: object = word(rng)
        self.error: Exception | None = None
        self.registry = {name: self.tool(name) for name in self.names}

    def tool(self, own_name: str) -> Any:
        def run(received: dict[str, Any]) -> object:
            self.ran.append(own_name)
            self.received = received
            if self.error is not None:
                raise self.error
            return self.value

        namespace: dict[str, Any] = {"run": run}
        source = f"def tool({self.parameters}): return run(locals())"
        exec(compile(source, __file__, "exec"), namespace)
        tool = namespace["tool"]
        tool.__name__ = tool.__qualname__ = own_name
        return tool

    def send(self, call_by_name: Any, name: str, arguments: dict[str, Any]) -> Outcome:
        given = (
            f"The tools {list(self.registry)} each take ({self.parameters}).\n"
            f"We asked for {name!r} with {show(arguments)}."
        )
        self.ran.clear()
        return attempt(given, call_by_name, name, dict(arguments), self.registry)

    def must_have_run(self, outcome: Outcome, wanted: list[str], advice: str) -> None:
        require(
            self.ran == wanted, f"{outcome.given}\nThe tools that ran were {self.ran}. {advice}"
        )


def _awkward_values(rng: Random) -> list[object]:
    return [
        word(rng), None, 0, False, "", [], {}, " 007 ", "42", "null", '{"ok": true}', 2.0,
        0.1 + 0.2, draw.awkward_text(rng), [42, 41, 42, None], [word(rng)], (41, 42), {41, 42},
        {42: 1, "note": None}, {"ok": False, "error": "not_found", "retryable": True}, b"boot",
    ]  # fmt: skip


@exercise.rule("Runs the named tool once")
def runs_once(call_by_name: Any, rng: Random) -> None:
    desk, advice = _Desk(rng), "That one should run, just once."
    for name in desk.names:
        # The same call comes again, and must run again, whatever the tool gave the last time.
        for desk.value in ("Done.", None, {"ok": False, "retryable": True}):
            outcome = desk.send(call_by_name, name, {"name": desk.names[1]})
            outcome.returned()
            desk.must_have_run(outcome, [name], f"{advice} It may have been asked for before.")
    for key in (desk.name, "orders.Look up", "charge_card"):
        own_name = draw.tool_name(rng)
        desk.registry = {key: desk.tool(own_name), own_name: desk.tool(key)}
        outcome = desk.send(call_by_name, key, {})
        outcome.returned()
        desk.must_have_run(outcome, [own_name], f"Under that key is the function {own_name}.")
    shop = Shop()
    given = "We asked shop.tools for 'look_up_order' with {'order_id': '1042'}."
    attempt(given, call_by_name, "look_up_order", {"order_id": "1042"}, shop.tools).returned()
    require(len(shop.attempts) == 1, f"{given}\nThe shop saw {len(shop.attempts)} calls. {advice}")


@exercise.rule("Each key fills the parameter of that name")
def by_keyword(call_by_name: Any, rng: Random) -> None:
    advice = "Do you spread the whole dict with **, and leave its values alone?"
    desk = _Desk(rng)
    samples: list[dict[str, Any]] = [{"size": rng.randint(30, 40), "name": word(rng)}, {}]
    samples += [dict.fromkeys(("note", "size", "name"), value) for value in _awkward_values(rng)]
    for arguments in (*samples, {"note": word(rng)}):
        before = repr(arguments)
        outcome = desk.send(call_by_name, desk.name, arguments)
        outcome.returned(advice)
        for key, value in ({"name": "anyone", "size": 42, "note": ""} | arguments).items():
            require(
                same(desk.received.get(key), value),
                f"{outcome.given}\nThe tool's {key} was {show(desk.received.get(key))}, which is "
                f"not the {show(value)} that it should get.\n{advice}",
            )
        require(repr(arguments) == before, f"{outcome.given}\nYou changed a value.\n{advice}")

    desk = _Desk(rng, "**extras")
    keys = (
        "orderId",
        "orderid",
        "_token",
        "gift-wrap",
        " size",
        "name",
        "registry",
        "self",
        "tool",
    )
    for arguments in ({key: word(rng) for key in keys}, {"arguments": {"size": 42}}):
        outcome = desk.send(call_by_name, desk.name, copy.deepcopy(arguments))
        outcome.returned(advice)
        require(
            same(desk.received.get("extras"), arguments),
            f"{outcome.given}\nThe tool got {show(desk.received.get('extras'))}.\n{advice}",
        )


@exercise.rule("The tool's value comes back")
def returns_value(call_by_name: Any, rng: Random) -> None:
    desk, advice = _Desk(rng), "Do you return just what the tool gave, and not a copy?"
    for desk.value in (
        *_awkward_values(rng),
        Basket(),
        ValueError("Too small."),
        iter([41, 42]),
        dict,
    ):
        before = repr(desk.value)
        outcome = desk.send(call_by_name, desk.name, {})
        outcome.equals(desk.value, advice)
        require(repr(desk.value) == before, f"{outcome.given}\nYou changed the tool's value.")


@exercise.rule("Failures are not hidden")
def failures(call_by_name: Any, rng: Random) -> None:
    _unknown_names(call_by_name, rng)
    _keys_that_do_not_fit(call_by_name, rng)
    desk = _Desk(rng)
    kinds = (
        TimeoutError, KeyError, TypeError, ValueError, ConnectionError, PermissionError, IndexError,
        AttributeError, RuntimeError, AssertionError, StopIteration, OutOfStock,
    )  # fmt: skip
    for kind in kinds:
        desk.error = kind(f"No {word(rng)} today.")
        advice = f"The tool itself raised {desk.error!r}. Do you catch it?"
        outcome = desk.send(call_by_name, desk.name, {"size": 41})
        require(
            outcome.raised(kind, advice) is desk.error,
            f"{outcome.given}\nYou raised another exception, {show(outcome.error)}.\n{advice}",
        )
        desk.must_have_run(outcome, [desk.name], f"It should run once.\n{advice}")


def _unknown_names(call_by_name: Any, rng: Random) -> None:
    desk, advice = _Desk(rng), "There is no tool of exactly that name."
    name, own_name = desk.name, draw.tool_name(rng)
    near = [*desk.names[1:], f"{name} ", f" {name}", f"functions.{name}", name.replace("_", "-")]
    desk.registry = {name: desk.tool(own_name)}
    for unknown in (draw.tool_name(rng), *near, own_name, "", "keys", "dict", "look_up_order"):
        outcome = desk.send(call_by_name, unknown, {})
        outcome.raised(KeyError, advice)
        desk.must_have_run(outcome, [], advice)
    desk.registry = {}
    for unknown in (name, "look_up_order"):
        desk.send(call_by_name, unknown, {"order_id": "1042"}).raised(KeyError, advice)


def _keys_that_do_not_fit(call_by_name: Any, rng: Random) -> None:
    advice = "Those keys do not fit its parameters."
    misfits: dict[str, list[dict[str, Any]]] = {
        _USUAL: [{"colour": "red"}, {"size": 41, "colour": None}, {"Size": 41}, {"_size": 41}],
        "order_id": [{}, {"orderId": "1042"}, {"order-id": "1042"}, {"order_id ": "1042"}],
        "": [{"size": 41}],
    }
    for parameters, samples in misfits.items():
        desk = _Desk(rng, parameters)
        for arguments in samples:
            outcome = desk.send(call_by_name, desk.name, arguments)
            outcome.raised(TypeError, advice)
            desk.must_have_run(outcome, [], advice)
