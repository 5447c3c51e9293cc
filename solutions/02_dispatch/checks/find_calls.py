import json
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, draw, show

from ._inputs import sdk_message

exercise = Exercise(
    hints=[
        "Look only at message.tool_calls. What message.content holds makes no difference.",
        "The id is on the call. The name and the arguments are one level down, on call.function.",
        "With no calls, message.tool_calls is None, and you cannot loop over None. "
        "`message.tool_calls or []` gives you a list either way.",
    ],
    why="`or []` turns None into something to loop over, so the reply with no calls needs no "
    "branch of its own. The text is never consulted, because it says nothing about the calls.",
)


def _calls(rng: Random, count: int) -> list[tuple[str, str, str]]:
    """Make calls that may be alike but for their ids, or even share an id."""
    requests = [
        (draw.any_case(rng, draw.tool_name(rng)), json.dumps(draw.json_object(rng)))
        for _ in range(count)
    ]
    requests = draw.with_repeats(rng, requests)
    ids = draw.call_ids(rng, len(requests))
    if draw.chance(rng, 0.2):
        ids[-1] = ids[0]
    return [(call_id, *request) for call_id, request in zip(ids, requests, strict=True)]


@exercise.rule("Every call, in order", cases=[1, 3, 12], tries=6)
def every_call(find_calls: Any, rng: Random, count: int) -> None:
    calls = _calls(rng, count)
    given = f"The reply held {len(calls)} call(s) and no text."
    attempt(given, find_calls, sdk_message(None, calls)).equals(calls)


@exercise.rule("Text hides nothing", tries=4)
def beside_text(find_calls: Any, rng: Random) -> None:
    calls, text = _calls(rng, 2), draw.text(rng)
    given = f"The reply held {len(calls)} calls and the text {show(text)}."
    attempt(given, find_calls, sdk_message(text, calls)).equals(
        calls, "Do you stop as soon as you see text?"
    )


@exercise.rule("Arguments stay as text")
def arguments_untouched(find_calls: Any, rng: Random) -> None:
    for arguments in ("", " ", '{"a":', '{ "a" : 1 } ', "null", draw.awkward_text(rng)):
        calls = [("call_1", draw.tool_name(rng), arguments)]
        given = f"The reply held one call, with the arguments {show(arguments)}."
        attempt(given, find_calls, sdk_message(None, calls)).equals(
            calls, "A broken call is still a call. Judging it comes later."
        )


@exercise.rule("No calls, empty list", cases=[("Hello.", None), ("Hello.", []), (None, None)])
def no_calls(find_calls: Any, rng: Random, case: tuple[str | None, Any]) -> None:
    given = f"The reply had content={case[0]!r} and tool_calls={case[1]!r}."
    attempt(given, find_calls, sdk_message(*case)).equals([])
