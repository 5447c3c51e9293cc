import copy
import json
from random import Random
from types import SimpleNamespace
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, same, show, word

from ._conversation import result, user

exercise = Exercise(
    hints=[
        'Loop over request["messages"]. An object cannot be read with ["role"], but an object is '
        "never a tool message, so ask isinstance(message, dict) first.",
        "The way to find out whether text is JSON is to parse it. Put json.loads in a try block "
        "inside the loop, and fall back on the text itself.",
    ],
    why="A dict keyed by id would be handier, but it would quietly merge two results for one "
    "call, and a hand-made fake has no 400 to tell you of that. Parsing the content lets a test "
    "compare values, so that it does not depend on spacing or on the order of keys.",
)


def _gives(sent_results: Any, messages: list[Any], expected: list[Any], advice: str) -> None:
    request = {"model": "simulated", "messages": messages}
    given, before = f"The request's messages were {show(messages)}.", copy.deepcopy(request)
    attempt(given, sent_results, request).equals(expected, advice)
    require(same(request, before), f"{given}\nYou changed the request to {show(request)}.")


@exercise.rule("Every tool message, in order", cases=["b", "bca", "bab"])
def every_result(sent_results: Any, rng: Random, letters: str) -> None:
    pairs = [(f"call_{letter}", {word(rng): 1}) for letter in letters]
    messages = [result(call_id, json.dumps(value)) for call_id, value in pairs]
    _gives(sent_results, messages, pairs, "Each tool message gives one tuple.")


@exercise.rule("Other messages are skipped", cases=["dict", "namespace", "sdk"])
def others_skipped(sent_results: Any, rng: Random, kind: str) -> None:
    from openai.types.chat import ChatCompletionMessage

    makers: dict[str, Any] = {
        "dict": dict,
        "namespace": SimpleNamespace,
        "sdk": ChatCompletionMessage,
    }
    said = makers[kind](role="assistant", content=None)
    opening = [{"role": "system", "content": word(rng)}, user('{"role": "tool"}'), said]
    first, second = word(rng), word(rng)
    rounds = [user("Hi"), said, result(first, "1"), said, result(second, "2"), user("Thanks")]
    advice = 'Only a dict whose "role" is "tool" counts, wherever it stands.'
    _gives(sent_results, opening, [], advice)
    _gives(sent_results, rounds, [(first, 1), (second, 2)], advice)


@exercise.rule("JSON content is parsed")
def json_parsed(sent_results: Any, rng: Random) -> None:
    for value in ({"ok": True, "day": word(rng)}, [{"id": None}], [], 0, None, word(rng), "[1]"):
        call_id = word(rng)
        messages = [result(call_id, json.dumps(value))]
        _gives(sent_results, messages, [(call_id, value)], "Any JSON value is parsed, once.")


@exercise.rule("Other content stays as it is")
def text_kept(sent_results: Any, rng: Random) -> None:
    for text in (f" {word(rng)} has shipped ", "", '{"ok":', "{'ok': True}"):
        first, second = word(rng), word(rng)
        messages = [result(first, text), result(second, "[1]")]
        expected = [(first, text), (second, [1])]
        _gives(sent_results, messages, expected, "The first content is not JSON.")
