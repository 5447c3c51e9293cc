import json
from random import Random
from typing import Any

from dispatchlab.checking import Exercise, attempt, require, show
from dispatchlab.transcript import Reply, chat_message

from ._inputs import SLOW_ORDER, Bench, listed, must_hold, sdk_choice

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
    beside = f", beside the text {show(reply.text)}" if reply.text else ""
    given = f"The model asked for {listed(reply.calls)}{beside}.{note}"
    message = sdk_choice(chat_message(reply), reply.finish).message
    added = attempt(given, answer_calls, message, bench.registry).returned()
    require(isinstance(added, list), f"{given}\nYou returned {show(added)}, which is not a list.")
    return given, added


@exercise.rule("The reply comes first, whole")
def reply_first(answer_calls: Any, rng: Random) -> None:
    bench = Bench(rng)
    broken = bench.call("look_up_order", '{"order_id":')
    refused = [broken, bench.call("Shop.find", "null"), bench.again(broken), broken]
    for reply in (Reply(calls=refused), Reply(" \n", [broken]), bench.untidy()):
        given, added = _added(answer_calls, bench, reply)
        advice = "Does it still hold the text and the calls, as the model wrote them?"
        must_hold(given, "your list", added[:1], [chat_message(reply)], advice)
        require(
            attempt(given, json.dumps, added[0]).error is None,
            f"{given}\njson.dumps cannot write your first message.\n"
            "Is it, or something inside it, still one of the SDK's objects?",
        )


@exercise.rule("Then one result for each call, in order")
def one_result_each(answer_calls: Any, rng: Random) -> None:
    bench = Bench(rng)
    for reply in (Reply(calls=[bench.search()]), bench.with_repeats(4), bench.untidy()):
        given, added = _added(answer_calls, bench, reply)
        advice = "Add what agent.run_call returns for each call."
        must_hold(given, "your results", added[1:], bench.turn(reply)[1:], advice)


@exercise.rule("Each call runs once")
def runs_once(answer_calls: Any, rng: Random) -> None:
    bench = Bench(rng)
    advice = "Is there one agent.run_call for each, one after another?"
    reply = bench.with_repeats(12)
    given, _ = _added(answer_calls, bench, reply, " The third and the last repeat the second.")
    bench.must_have_run(given, reply.calls, advice)
    for _ in range(2):
        bench.runs.clear()
        note = " An earlier reply had the same call."
        given, _ = _added(answer_calls, bench, Reply(calls=reply.calls[:1]), note)
        bench.must_have_run(given, reply.calls[:1], advice)


@exercise.rule("A failure is a result like any other")
def failures(answer_calls: Any, rng: Random) -> None:
    bench = Bench(rng)
    for calls, note in (
        ([*bench.failing(), bench.search()], " All but the last of them fail."),
        ([bench.look_up(SLOW_ORDER)], " It times out."),
    ):
        bench.runs.clear()
        reply = Reply(calls=calls)
        given, added = _added(answer_calls, bench, reply, note)
        advice = "Does a failure get a second message, or stop the calls after it?"
        must_hold(given, "your results", added[1:], bench.turn(reply)[1:], advice)
        bench.must_have_run(given, calls, "Do you retry?")
