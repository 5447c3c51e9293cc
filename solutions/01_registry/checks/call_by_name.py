from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import Exercise, Outcome, attempt, require, same, show, word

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


class _Desk:
    """Three tools with made-up names. `name` is the one in the middle."""

    def __init__(self, rng: Random) -> None:
        self.names = [word(rng).title() for _ in range(3)]
        self.name = self.names[1]
        self.ran: list[str] = []
        self.received: dict[str, object] = {}
        self.value: object = word(rng)
        self.error: Exception | None = None

    def _tool(self, own_name: str) -> Any:
        def tool(name: object = "anyone", size: object = 42, *, note: object = "") -> object:
            self.ran.append(own_name)
            self.received = {"name": name, "size": size, "note": note}
            if self.error is not None:
                raise self.error
            return self.value

        tool.__qualname__ = own_name
        return tool

    def send(self, call_by_name: Any, name: str, arguments: dict[str, Any]) -> Outcome:
        given = (
            f"The tools {self.names} each take (name='anyone', size=42, *, note='').\n"
            f"We asked for {name!r} with {arguments}."
        )
        registry = {each: self._tool(each) for each in self.names}
        return attempt(given, call_by_name, name, dict(arguments), registry)


@exercise.rule("Runs the named tool once", cases=[1, 0, 2])
def runs_once(call_by_name: Any, rng: Random, position: int) -> None:
    desk = _Desk(rng)
    desk.value = desk.value if position else None
    outcome = desk.send(call_by_name, desk.names[position], {"name": word(rng)})
    outcome.returned()
    require(
        desk.ran == [desk.names[position]],
        f"{outcome.given}\nThe tools that ran were {desk.ran}. That one should run, just once.",
    )


@exercise.rule("Each key fills the parameter of that name")
def by_keyword(call_by_name: Any, rng: Random) -> None:
    samples: list[dict[str, Any]] = [
        {"size": rng.randint(30, 40), "name": word(rng)},
        {"note": [word(rng)]},
        {"name": None, "size": 0, "note": " 007 "},
        {},
    ]
    advice = "Do you spread the whole dict with **?"
    for arguments in samples:
        desk = _Desk(rng)
        outcome = desk.send(call_by_name, desk.name, arguments)
        outcome.returned(advice)
        expected = {"name": "anyone", "size": 42, "note": ""} | arguments
        require(
            same(desk.received, expected),
            f"{outcome.given}\nThe tool got {show(desk.received)}, not {expected}.\n{advice}",
        )


@exercise.rule("The tool's value comes back")
def returns_value(call_by_name: Any, rng: Random) -> None:
    for value in ({"status": word(rng)}, word(rng), 0, None, [1, (2,)]):
        desk = _Desk(rng)
        desk.value = value
        desk.send(call_by_name, desk.name, {}).equals(value, "Do you return what the tool gave?")


@exercise.rule("Failures are not hidden")
def failures(call_by_name: Any, rng: Random) -> None:
    desk = _Desk(rng)
    for name in (word(rng), desk.name.lower(), desk.name[:-1]):
        desk.send(call_by_name, name, {}).raised(KeyError, "There is no tool of that name.")
    desk.send(call_by_name, desk.name, {word(rng): 1}).raised(TypeError, "That key does not fit.")
    for kind in (TimeoutError, KeyError, TypeError, ValueError):
        desk.error = kind(word(rng))
        advice = f"The tool itself raised {desk.error!r}. Do you catch it?"
        desk.send(call_by_name, desk.name, {}).raised(kind, advice)
