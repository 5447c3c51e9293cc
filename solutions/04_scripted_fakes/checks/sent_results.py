import copy
import json
from collections import OrderedDict
from random import Random
from types import SimpleNamespace
from typing import Any

from dispatchlab.checking import Exercise, attempt, draw, require, same, show, word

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
    attempt(given, sent_results, copy.deepcopy(request)).equals(expected, advice)
    for said in (
        f"{given}\nThat was the second call with it.",
        f"{given}\nWe emptied what you returned, and called it again.",
    ):
        outcome = attempt(said, sent_results, request)
        outcome.equals(expected, advice)
        if not same(request, before):
            require(False, f"{given}\nYou changed the request to {show(request)}.")
        for _, value in outcome.value:
            if isinstance(value, dict | list):
                value.clear()
        outcome.value.clear()


@exercise.rule("Every tool message, in order")
def every_result(sent_results: Any, rng: Random) -> None:
    a, b, c = [(f"call_{n}", {"item": word(rng)}) for n in (1, 2, 3)]
    same_id, same_value = (b[0], a[1]), ("call_4", b[1])
    many = [(call_id, {"item": word(rng)}) for call_id in ["", *draw.call_ids(rng, 30)]]
    for pairs in ([b], [b, c, a], [b, a, same_id], [b, b], [b, same_value, a, b], many):
        messages = [result(call_id, json.dumps(value)) for call_id, value in pairs]
        _gives(sent_results, messages, pairs, "Each tool message gives one tuple.")
    messages = [OrderedDict(result("call_1", "1")), result("call_2", "2") | {"name": "count_stock"}]
    advice = "A subclass of dict is a dict, and a tool message may have other keys."
    _gives(sent_results, messages, [("call_1", 1), ("call_2", 2)], advice)


@exercise.rule("Other messages are skipped", cases=["dict", "namespace", "sdk"])
def others_skipped(sent_results: Any, rng: Random, kind: str) -> None:
    from openai.types.chat import ChatCompletionMessage

    makers: dict[str, Any] = {
        "dict": dict,
        "namespace": SimpleNamespace,
        "sdk": ChatCompletionMessage,
    }
    said = makers[kind](role="assistant", content=None)
    opening = [{"role": "system", "content": "Be brief."}, user('{"role": "tool"}'), said]
    others = [
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
        {"role": "function", "name": "count_stock", "content": "3"},
        {"role": "assistant", "tool_calls": []},
        user("4") | {"tool_call_id": "call_1"},
    ]
    first, second = draw.call_ids(rng, 2)
    turn = [user("Hi"), said, result(first, "1"), said, result(second, "2"), user("Thanks")]
    found = [(first, 1), (second, 2)]
    advice = 'Only a dict whose "role" is "tool" counts, wherever it stands.'
    for messages in (opening, [], others):
        _gives(sent_results, messages, [], advice)
    _gives(sent_results, turn, found, advice)
    _gives(sent_results, [*turn, *others, *turn, said], found * 2, advice)


@exercise.rule("JSON content is parsed", tries=3)
def json_parsed(sent_results: Any, rng: Random) -> None:
    values = [
        {"ok": True, "Item": word(rng)}, [{"id": None}], [], {}, 0, None, True, False, "", "[1]",
        -1, 0.1 + 0.2, 2.0, 2**53 + 1, [42, 41, 42], {"ok": False, "message": '{"size": 42}'},
        draw.awkward_text(rng), draw.json_value(rng),
    ]  # fmt: skip
    for value in values:
        spaced = f" {json.dumps(value, indent=1, ensure_ascii=False)}\n"
        for content in (json.dumps(value), spaced):
            messages = [result("call_1", content)]
            _gives(sent_results, messages, [("call_1", value)], "Any JSON value is parsed, once.")


@exercise.rule("Other content stays as it is")
def text_kept(sent_results: Any, rng: Random) -> None:
    texts = (
        f" The {word(rng)} has shipped ", "", " \n", '{"ok":', "{'ok': True}", "None", "True",
        "NULL", "0042", "+44", "1_000", "1042 has shipped", '{"ok": true} at last', "[1]\n[2]",
        'Found: {"ok": true}', '"two\nlines"', "```json\n[1]\n```", draw.awkward_text(rng),
    )  # fmt: skip
    for text in texts:
        messages = [result("call_1", text), result("call_2", "[1]"), result("call_3", text)]
        expected = [("call_1", text), ("call_2", [1]), ("call_3", text)]
        _gives(sent_results, messages, expected, "The first content and the last are not JSON.")
