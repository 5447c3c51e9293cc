import json
from datetime import date
from random import Random
from typing import Any

from dispatchlab import agent
from dispatchlab.agent.results import error_result
from dispatchlab.checking import Exercise, attempt, draw, require, same, show, word

from ._inputs import sdk_call

exercise = Exercise(
    hints=[
        "Work out `content` in a try statement with three except clauses. Build the message "
        "once, after it, so that no path can forget the id.",
        "Python takes the first except clause that fits. Put agent.BadCall first, then "
        "TimeoutError, then Exception. Catching ValueError would also catch the tool's own.",
        "Call agent.to_content inside the try block too, since it can fail. Only BadCall's text "
        "may go into a message. Write the other two messages yourself.",
    ],
    why="There is one return statement, so each path gives one message with the right id. "
    "Serialising happens inside the try block, because it can fail like the tool. Only BadCall's "
    "text is passed on: we wrote it, and we know that it holds no secret.",
    finished=[agent.run_call, agent.execute, error_result],
)


class _Scene:
    """One call of a tool that returns `behaviour`, or raises it if it is an exception."""

    def __init__(self, rng: Random, behaviour: object, arguments: str = "", name: str = "") -> None:
        self.runs: list[str] = []
        self.order_id, self.tool = draw.text(rng), draw.tool_name(rng).title()

        def tool(order_id: str) -> object:
            self.runs.append(order_id)
            if isinstance(behaviour, Exception):
                raise behaviour
            return behaviour

        self.registry: dict[str, Any] = {draw.tool_name(rng): len, self.tool: tool}
        text = arguments or json.dumps({"order_id": self.order_id})
        self.call = sdk_call(draw.call_ids(rng, 1)[0], name or self.tool, text)
        verb = "raised" if isinstance(behaviour, Exception) else "returned"
        self.given = f"The model called {name or self.tool} with {show(text)}."
        self.given += "" if arguments or name else f" The tool {verb} {show(behaviour)}."

    def message(self, run_call: Any) -> dict[str, Any]:
        message = attempt(self.given, run_call, self.call, self.registry).returned(
            "run_call should return a message, whatever happens."
        )
        require(
            isinstance(message, dict) and isinstance(message.get("content"), str),
            f"{self.given}\nYou returned {show(message)}, not a dict whose content is a string.",
        )
        return dict(message)

    def failure(self, run_call: Any, error_type: str, *, retryable: bool) -> str:
        content = self.message(run_call)["content"]
        said = f"{self.given}\nYour content was {show(content)}."
        report = attempt(f"{said} We parsed it as JSON.", json.loads, content).returned()
        require(isinstance(report, dict), f"{said}\nIt should be a JSON object.")
        for key, value in {"ok": False, "error_type": error_type, "retryable": retryable}.items():
            require(same(report.get(key), value), f"{said}\n{key} should be {json.dumps(value)}.")
        text = report.get("message")
        require(isinstance(text, str) and text.strip(), f"{said}\nIts message is missing or empty.")
        return str(text)


@exercise.rule("One tool message, tied to the call", part="results", tries=4)
def tied_to_the_call(run_call: Any, rng: Random) -> None:
    scenes = [_Scene(rng, b) for b in ({"ok": True}, TimeoutError(), KeyError("x"))]
    for scene in [*scenes, _Scene(rng, None, name="find_shoe"), _Scene(rng, None, "{")]:
        message = scene.message(run_call)
        for key, value in {"role": "tool", "tool_call_id": scene.call.id}.items():
            require(
                same(message.get(key), value),
                f"{scene.given}\nYour {key} was {show(message.get(key))}, and should be {value!r}.",
            )
        require(len(scene.runs) <= 1, f"{scene.given}\nYou ran it {len(scene.runs)} times.")


@exercise.rule("A success carries the tool's value", part="results", tries=4)
def success(run_call: Any, rng: Random) -> None:
    declined = {"ok": False, "error": "There is no such order."}
    values = (draw.json_value(rng), "", None, [42, 41, 42], {"on": date(2026, 3, 6)}, declined)
    for value in (*values, 1 / 3, draw.awkward_text(rng)):
        scene = _Scene(rng, value)
        content, expected = scene.message(run_call)["content"], agent.to_content(value)
        require(
            content == expected or (not isinstance(value, str) and _same_json(content, expected)),
            f"{scene.given}\nYour content was {show(content)}, and should be {show(expected)}.",
        )
        require(
            scene.runs == [scene.order_id],
            f"{scene.given}\nIt should run once, with that value. It got {show(scene.runs)}.",
        )
    scene.message(run_call)
    require(len(scene.runs) == 2, f"{scene.given}\nThe same call came again, and did not run.")


def _same_json(text: str, expected: str) -> bool:
    return same(attempt("", json.loads, text).value or text, json.loads(expected))


@exercise.rule("A bad call is explained", part="failures")
def bad_call(run_call: Any, rng: Random) -> None:
    scenes = [_Scene(rng, None, text) for text in ('{"a":', "null", json.dumps({word(rng): 1}))]
    only_a_space = _Scene(rng, None, " ")
    only_a_space.registry[only_a_space.tool] = lambda: "This tool needs no arguments."
    long_name = draw.tool_name(rng).title() * 30
    for scene in [*scenes, only_a_space, _Scene(rng, None, name=long_name)]:
        function = scene.call.function
        refusal = attempt("", agent.dispatch, function.name, function.arguments, scene.registry)
        text = scene.failure(run_call, "invalid_call", retryable=False)
        require(
            str(refusal.error) in text,
            f"{scene.given}\nYour message was {show(text)}.\n"
            "It should hold the whole text of the BadCall.",
        )


@exercise.rule("A timeout may be retried", part="failures")
def timeout(run_call: Any, rng: Random) -> None:
    class DatabaseTimeout(TimeoutError):
        pass

    for error in (TimeoutError("No answer."), TimeoutError(), DatabaseTimeout()):
        _Scene(rng, error).failure(run_call, "timeout", retryable=True)


@exercise.rule("Any other failure is reported too", part="failures")
def other_failures(run_call: Any, rng: Random) -> None:
    class ShopIsClosed(Exception):
        pass

    errors = (KeyError("x"), ValueError("x"), TypeError("x"), OSError("x"), ConnectionError("x"))
    holds_itself: list[object] = []
    holds_itself.append(holds_itself)
    misleading = RuntimeError("timeout: the call timed out")
    for behaviour in (*errors, ShopIsClosed(), misleading, {"at": object()}, holds_itself):
        _Scene(rng, behaviour).failure(run_call, "tool_failed", retryable=False)


@exercise.rule(
    "A tool's exception text never reaches the model",
    part="failures",
    cases=[RuntimeError, ValueError, TimeoutError, KeyError, TypeError, OSError],
)
def no_secrets(run_call: Any, rng: Random, kind: type[Exception]) -> None:
    secret = f"hunter{rng.randrange(1000)}"
    for text in (secret, f"The database refused us.\nThe password was {secret}"):
        scene = _Scene(rng, kind(text))
        message = scene.message(run_call)
        require(secret not in repr(message), f"{scene.given}\nYou sent that on: {show(message)}")
