from random import Random
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt, word
from dispatchlab.transcript import Reply, chat_message

from ._inputs import Bench, sdk_choice

exercise = Exercise(
    hints=[
        "Ask two questions, in this order: are there any calls, and was the reply cut off?",
        "`not choice.message.tool_calls` is true for both None and []. After that, the only "
        "finish reason that matters is 'length'.",
    ],
    why="The calls are the facts, and the finish reason is only the server's remark about them. "
    "We consult it for the one thing that the calls cannot show: that there was more to come.",
)

_NOT_CUT = ["tool_calls", "stop"]


def _with_calls(
    next_action: Any, rng: Random, text: str, arguments: list[str], finish: str
) -> Outcome:
    bench = Bench(rng)
    reply = Reply(text, [bench.call(word(rng), each) for each in arguments])
    given = (
        f"The reply held calls with the arguments {arguments!r}, its content was "
        f"{text or None!r}, and its finish reason was {finish!r}."
    )
    return attempt(given, next_action, sdk_choice(chat_message(reply), finish))


@exercise.rule("Calls are run", cases=_NOT_CUT)
def calls_run(next_action: Any, rng: Random, finish: str) -> None:
    for text in ("", word(rng)):
        for arguments in (["{}"], ['{"a": 1}', ""], ['{"a":']):
            outcome = _with_calls(next_action, rng, text, arguments, finish)
            outcome.equals("run", "There is a call, and the reply was not cut off.")


@exercise.rule("No calls means an answer", cases=[*_NOT_CUT, "length", "content_filter"])
def no_calls(next_action: Any, rng: Random, finish: str) -> None:
    empty: list[object] = []
    for content, calls in ((word(rng), None), (None, None), (word(rng), empty), ("", empty)):
        message = {"role": "assistant", "content": content, "tool_calls": calls}
        given = (
            f"content was {content!r}, tool_calls was {calls}, and the finish reason {finish!r}."
        )
        outcome = attempt(given, next_action, sdk_choice(message, finish))
        outcome.equals("answer", "Do you ask first whether there are any calls?")


@exercise.rule("Calls that were cut off are not run")
def cut_off(next_action: Any, rng: Random) -> None:
    for text in ("", word(rng)):
        for arguments in (['{"a":'], [""], ['{"a": 1}'], ["{}", '{"a']):
            outcome = _with_calls(next_action, rng, text, arguments, "length")
            outcome.equals("truncated", "Only the finish reason shows that there was more to come.")
