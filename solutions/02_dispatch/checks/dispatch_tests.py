import inspect
from collections.abc import Callable
from typing import Any

from dispatchlab import agent
from dispatchlab.checking import SuiteExercise, seeder
from dispatchlab.transcript import parse_strictly


def _version(bug: str = "") -> Callable[..., object]:
    def dispatch(name: str, arguments: str, registry: Any) -> object:
        if name not in registry:
            if bug == "unknown_is_none":
                return None
            kind = KeyError if bug == "unknown_is_key_error" else ValueError
            raise kind(f"{name}: no such tool")
        tool = registry[name]
        try:
            text = arguments if bug == "empty_is_refused" else arguments or "{}"
            parsed = parse_strictly(text)
        except ValueError:
            if bug != "broken_json_runs":
                raise ValueError(f"{name}: unreadable") from None
            parsed = {}
        if not isinstance(parsed, dict):
            raise ValueError(f"{name}: not an object")
        signature = inspect.signature(tool)
        if bug == "drops_extra_keys":
            parsed = {key: value for key, value in parsed.items() if key in signature.parameters}
        try:
            signature.bind(**parsed)
        except TypeError:
            raise ValueError(f"{name}: keys do not fit") from None
        if bug == "runs_twice":
            tool(**parsed)
        try:
            value = tool(**parsed)
        except TypeError as error:
            if bug == "hides_type_error":
                raise ValueError(f"{name}: keys do not fit") from error
            raise
        if bug == "wraps_other_types" and not isinstance(value, dict | str):
            return {"result": value}
        return str(value) if bug == "returns_text" else value

    return dispatch


_bug = seeder(_version)


exercise = SuiteExercise(
    hints=[
        "Write one test for each promise, and define a tiny tool inside each test. A tool that "
        "appends to a list lets you count its runs.",
        "Choose inputs on which right and wrong code differ. A tool that returns a string cannot "
        "show that its value was turned into a string.",
        "If broken JSON is read as no arguments, a tool with a required parameter is refused "
        "anyway, and the bug hides. Use a tool that needs none. Likewise, send the extra key "
        "along with every required one.",
    ],
    why="Each test makes sure that only one thing is wrong with its call. That is why the broken "
    "JSON goes to a tool with no parameters: with any other, a missing key would raise the same "
    "ValueError and hide the bug. No test looks at a message's wording, which is not promised.",
    subject="dispatch",
    correct=[_version(), agent.dispatch],
    bugs=[
        _bug("returns_text", "The value comes back unchanged", "It returns str() of the value."),
        _bug(
            "wraps_other_types",
            "The value comes back unchanged",
            'A value that is neither a dict nor a string comes back as {"result": value}.',
        ),
        _bug("runs_twice", "The tool runs once", "It runs the tool twice."),
        _bug("empty_is_refused", "An empty string works", "It refuses an empty string."),
        _bug("unknown_is_none", "An unknown name is refused", "An unknown name gives None."),
        _bug(
            "unknown_is_key_error",
            "An unknown name is refused",
            "An unknown name raises KeyError, where a refusal is a ValueError.",
        ),
        _bug(
            "broken_json_runs",
            "Broken JSON is refused",
            "It reads broken JSON as no arguments, and runs the tool if it can.",
        ),
        _bug(
            "drops_extra_keys",
            "An extra key is refused",
            "It drops keys that the tool does not have, and carries on.",
        ),
        _bug(
            "hides_type_error",
            "A tool's own TypeError passes through",
            "It turns the tool's own TypeError into a ValueError.",
        ),
    ],
)
