import json
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, show, word
from dispatchlab.transcript import Reply, chat_message

from ._inputs import Bench, listed, must_hold, sdk_choice

exercise = Exercise(
    hints=[
        "One fault is in the first message. The API ties a result to a call by its id: where in "
        "the list would it find that id?",
        "message.to_dict() is the whole reply as a plain dict, calls included.",
        "The other two faults are in the if block. What agent.run_call returns already tells "
        "the model that the call failed. Is there anything left for that block to do?",
    ],
    why="The repair is mostly deletion. agent.run_call gives exactly one message whatever "
    "happens, so a failure needs no branch, and with no branch no call can get two results or "
    "none.",
)


def _added(answer_calls: Any, bench: Bench, reply: Reply, note: str = "") -> tuple[str, list[Any]]:
    beside = f", beside the text {reply.text!r}" if reply.text else ""
    given = f"The model asked for {listed(reply.calls)}{beside}.{note}"
    message = sdk_choice(chat_message(reply), reply.finish).message
    added = attempt(given, answer_calls, message, bench.registry).returned()
    require(isinstance(added, list), f"{given}\nYou returned {show(added)}, which is not a list.")
    return given, added


@exercise.rule("The reply comes first, whole")
def reply_first(answer_calls: Any, rng: Random) -> None:
    bench = Bench(rng)
    for reply in (Reply(word(rng), [bench.look_up(), bench.search()]), bench.bad_day()):
        given, added = _added(answer_calls, bench, reply)
        advice = "Does it still hold the text and the calls, as the model wrote them?"
        must_hold(given, "your list", added[:1], [chat_message(reply)], advice)
        require(
            attempt(given, json.dumps, added[0]).error is None,
            f"{given}\njson.dumps cannot write your first message, {show(added[0])}.\n"
            "Is it, or something inside it, still one of the SDK's objects?",
        )
        require(
            all(call.get("type") == "function" for call in added[0]["tool_calls"]),
            f'{given}\nThe calls in your first message have lost their "type": "function".',
        )


@exercise.rule("Then one result for each call, in order")
def one_result_each(answer_calls: Any, rng: Random) -> None:
    bench = Bench(rng)
    for reply in (Reply(calls=[bench.search()]), bench.with_a_repeat()):
        given, added = _added(answer_calls, bench, reply)
        advice = "Add what agent.run_call returns for each call."
        must_hold(given, "your results", added[1:], bench.turn(reply)[1:], advice)


@exercise.rule("Each call runs once")
def runs_once(answer_calls: Any, rng: Random) -> None:
    bench = Bench(rng)
    reply = bench.with_a_repeat()
    given, _ = _added(answer_calls, bench, reply, " The last repeats the second, under a new id.")
    bench.must_have_run(given, reply.calls, "Is there one agent.run_call for each, in order?")


@exercise.rule("A failure is a result like any other")
def failures(answer_calls: Any, rng: Random) -> None:
    bench = Bench(rng)
    reply = bench.bad_day()
    given, added = _added(answer_calls, bench, reply, " All but the last of them fail.")
    advice = "Does a failure get a second message, or stop the calls after it?"
    must_hold(given, "your results", added[1:], bench.turn(reply)[1:], advice)
    require(len(bench.runs) == 2, f"{given}\nWhat ran: {', '.join(bench.runs)}.\nDo you retry?")
