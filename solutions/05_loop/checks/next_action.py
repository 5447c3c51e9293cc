import itertools
from collections.abc import Iterator
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, Outcome, attempt, draw, word
from dispatchlab.transcript import Reply, ToolCall, chat_message

from ._inputs import sdk_choice

exercise = Exercise(
    hints=[
        "Ask two questions, in this order: are there any calls, and was the reply cut off?",
        "`not choice.message.tool_calls` is true for both None and []. After that, the only "
        "finish reason that matters is 'length'.",
    ],
    why="The calls are the facts, and the finish reason is only the server's remark about them. "
    "We consult it for the one thing that the calls cannot show: that there was more to come.",
)

_NOT_CUT = ("tool_calls", "stop", "content_filter", "function_call")
_WHOLE, _BROKEN = '{"order_id": "1042"}', '{"order_id":'
_ARGUMENTS = ([_WHOLE], [""], [_BROKEN], [_WHOLE, _BROKEN], [_BROKEN, "null", "{}"], [_WHOLE] * 12)


def _with_calls(next_action: Any, rng: Random, finish: str) -> Iterator[Outcome]:
    name = draw.tool_name(rng)
    for arguments in _ARGUMENTS:
        calls = [ToolCall(f"call_{n}", name, each) for n, each in enumerate(arguments)]
        for text in ("", "Let me check."):
            given = (
                f"The reply held calls with the arguments {arguments}, its content was "
                f"{text or None!r}, and its finish reason was {finish!r}."
            )
            yield attempt(given, next_action, sdk_choice(chat_message(Reply(text, calls)), finish))


@exercise.rule("Calls are run")
def calls_run(next_action: Any, rng: Random) -> None:
    for finish in _NOT_CUT:
        for outcome in _with_calls(next_action, rng, finish):
            outcome.equals("run", "There is a call, and only 'length' says that it was cut off.")


@exercise.rule("No calls means an answer")
def no_calls(next_action: Any, rng: Random) -> None:
    absent: list[list[object] | None] = [None, []]
    contents = (word(rng), None, "", " ")
    for finish, content, calls in itertools.product((*_NOT_CUT, "length"), contents, absent):
        message = {"role": "assistant", "content": content, "tool_calls": calls}
        given = (
            f"content was {content!r}, tool_calls was {calls}, and the finish reason {finish!r}."
        )
        outcome = attempt(given, next_action, sdk_choice(message, finish))
        outcome.equals("answer", "Do you ask first whether there are any calls?")


@exercise.rule("Calls that were cut off are not run")
def cut_off(next_action: Any, rng: Random) -> None:
    for outcome in _with_calls(next_action, rng, "length"):
        outcome.equals("truncated", "Only the finish reason shows that there was more to come.")
