import json
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, word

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
    ids = sorted((f"call_{word(rng)}" for _ in range(count)), reverse=True)
    return [(call_id, word(rng), json.dumps({"order_id": word(rng)})) for call_id in ids]


@exercise.rule("Every call, in order", cases=[1, 2, 5])
def every_call(find_calls: Any, rng: Random, count: int) -> None:
    calls = _calls(rng, count)
    if count > 2:
        calls[-1] = (calls[-1][0], *calls[0][1:])
    given = f"The reply held {count} call(s) and no text."
    attempt(given, find_calls, sdk_message(None, calls)).equals(calls)


@exercise.rule("Text hides nothing")
def beside_text(find_calls: Any, rng: Random) -> None:
    calls = _calls(rng, 2)
    message = sdk_message("Let me check that for you.", calls)
    attempt("The reply held text and two calls.", find_calls, message).equals(
        calls, "Do you stop as soon as you see text?"
    )


@exercise.rule("Arguments stay as text", cases=["", '{"a":', '{ "a" : 1 } ', "null"])
def arguments_untouched(find_calls: Any, rng: Random, arguments: str) -> None:
    calls = [(f"call_{word(rng)}", word(rng), arguments)]
    given = f"The reply held one call, with the arguments {arguments!r}."
    attempt(given, find_calls, sdk_message(None, calls)).equals(
        calls, "A broken call is still a call. Judging it comes later."
    )


@exercise.rule("No calls, empty list", cases=[("Hello.", None), ("Hello.", []), (None, None)])
def no_calls(find_calls: Any, rng: Random, case: tuple[str | None, Any]) -> None:
    given = f"The reply had content={case[0]!r} and tool_calls={case[1]!r}."
    attempt(given, find_calls, sdk_message(*case)).equals([])
