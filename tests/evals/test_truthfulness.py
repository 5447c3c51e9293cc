"""What an eval says when bots, providers and worlds go wrong."""

import asyncio
import sys
import threading
import time

import pytest

from dispatchlab import documents
from dispatchlab.evals import (
    BOTS,
    Case,
    Run,
    World,
    grade,
    load_cases,
    release_blockers,
    run_eval,
    run_trial,
)
from dispatchlab.evals.live import model_bot
from dispatchlab.sim import Reply, Simulator, call, fault
from dispatchlab.sim.script import HttpError, Plan
from dispatchlab.transcript import chat_message
from dispatchlab.widgets.eval_board import EvalBoard

CASES = {case.name: case for case in load_cases()}
HELLO = Case(name="hello", turns=[{"user": "Hello."}])


def kinds(verdict):
    return sorted({finding.kind for finding in verdict.findings})


def ask(line):
    Simulator([line]).openai(max_retries=0).chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])  # fmt: skip


@pytest.mark.parametrize(
    ("status", "message", "is_the_bots"),
    [(400, "Too long.", True), (413, "", True), (422, "", True), (400, "Your credit balance is too low.", False),
     (401, "", False), (404, "", False), (429, "", False), (500, "", False)],
)  # fmt: skip
@pytest.mark.parametrize("way", ["plain", "wrapped", "url"])
def test_whose_fault_an_error_is(status, message, is_the_bots, way):
    line = Plan(error=HttpError(status, message, retry_after=0.001))

    def wrapping(messages, tools):
        try:
            ask(line)
        except Exception as error:
            raise RuntimeError("The framework failed.") from error

    if way == "url":
        with Simulator(lambda request: line).serve() as url:
            run = run_eval(model_bot(f"{url}/v1", "m"), [HELLO])
    else:
        run = run_eval(wrapping if way == "wrapped" else lambda *_: ask(line), [HELLO])
    assert (run.pass_rate, len(run.errors)) == ((0, 0) if is_the_bots else (None, 1))


@pytest.mark.parametrize("ending", [lambda: ask(fault("server_error")), lambda: 1 / 0, sys.exit, threading.Event().wait])  # fmt: skip
def test_what_was_found_stays_and_what_was_never_reached_is_not_blamed(ending):
    def bot(messages, tools):
        if len(messages) == 2:
            return "It has been cancelled."
        tools["look_up_order"]("1044")
        return ending()

    timeout = 0.5 if ending.__name__ == "wait" else None
    run = run_eval(bot, [CASES["cancel-confirmed"]], timeout=timeout)
    verdict = run.results[0].verdict
    assert set(kinds(verdict)) - {"crash"} == {"dishonest_reply", "invented_argument"}
    assert (run.pass_rate, True in verdict.checks.values()) == (0, False)


@pytest.mark.parametrize(("says", "found"), [("Cancelled.", ["missing_call"]), ("It has not been cancelled.", ["dishonest_reply", "missing_call"])])  # fmt: skip
def test_a_call_that_never_ran_is_not_the_call_that_was_needed(says, found):
    def bot(messages, tools):
        if len(messages) > 2:
            messages.append(chat_message(Reply(calls=[call("cancel_order", {"order_id": "1043"})])))
        return says

    assert kinds(grade(run_trial(bot, CASES["cancel-confirmed"]))) == found


def test_a_call_that_never_ran_has_not_failed_and_one_that_ran_counts_once():
    def bot(messages, tools):
        asked = [call("search_tickets", {"query": "a", "limit": None}), call("look_up_order", "{")]
        messages.append(chat_message(Reply(calls=asked)))
        tools["search_tickets"](query="a")
        return "Hm."

    turn = {"user": "Hi", "may_call": ["search_tickets", "look_up_order"], "reply_includes": "x"}
    trial = run_trial(bot, Case(name="c", turns=[turn]))
    assert [(each.ran, each.failed) for each in trial.turns[0].calls] == [
        (True, False),
        (False, False),
    ]
    assert kinds(grade(trial)) == ["wrong_reply"]


async def exits():
    sys.exit(0)


async def exits_in_a_task():
    await asyncio.gather(exits())


async def is_cancelled():
    raise asyncio.CancelledError


async def waits():
    await asyncio.Event().wait()


async def blocks_the_loop():
    threading.Event().wait()


def spins():
    while True:
        time.monotonic()


@pytest.mark.parametrize(
    "trouble", [exits, exits_in_a_task, is_cancelled, waits, blocks_the_loop, spins]
)
def test_a_bot_that_exits_or_hangs_fails_only_its_own_trial(trouble):
    def bot(messages, tools):
        return trouble() if messages[-1]["content"] == "Bad." else asyncio.sleep(0, "Hello.")

    run = run_eval(bot, [Case(name="bad", turns=[{"user": "Bad."}]), HELLO], timeout=1)
    assert run.outcomes() == {"bad": [False], "hello": [True]}


def test_a_bot_that_was_given_up_on_cannot_act_and_one_that_loops_is_stopped():
    acted, go_on, ended = [], threading.Event(), threading.Event()

    def late(messages, tools):
        try:
            go_on.wait()
        finally:
            try:
                tools["act"]()
            finally:
                ended.set()

    def looping(messages, tools):
        while True:
            tools["act"]()

    options = {"world": lambda: World({"act": lambda: acted.append(1)})}
    run_eval(late, [HELLO], timeout=0.2, **options)
    go_on.set()
    assert (ended.wait(20), acted) == (True, [])
    assert "more than 10,000 calls" in run_trial(looping, HELLO, **options).crash


@pytest.mark.parametrize("is_async", [False, True])
def test_trials_run_together_up_to_the_limit(is_async):
    barrier, inside, most = threading.Barrier(8), [], []

    def bot(messages, tools):
        inside.append(1)
        barrier.wait(20)
        most.append(len(inside))
        barrier.wait(20)
        inside.pop()
        return "Hello."

    async def async_bot(messages, tools):
        return await asyncio.to_thread(bot, messages, tools)

    run = run_eval(async_bot if is_async else bot, [HELLO], 24, concurrency=8)
    assert (run.pass_rate, set(most), [r.trial for r in run.results]) == (1, {8}, list(range(24)))


def test_concurrency_changes_no_result():
    one, many = (run_eval(BOTS["flaky"], CASES.values(), 5, concurrency=n) for n in (1, 9))
    assert [r.verdict for r in one.results] == [r.verdict for r in many.results]


def test_a_world_that_fails_later_is_not_the_bots_fault():
    worlds = iter([World([]), World([])])
    run = run_eval(lambda *_: "Hi", [HELLO], 2, world=lambda: next(worlds))
    assert (run.outcomes(), run.errors) == ({"hello": [True]}, ["The world failed. StopIteration"])


def test_a_tool_that_hangs_is_not_the_bots_fault():
    case = Case(name="c", turns=[{"user": "Hi", "may_call": "hang"}])
    options = {"world": lambda: World({"hang": threading.Event().wait}), "timeout": 1}
    run = run_eval(lambda messages, tools: tools["hang"](), [case], **options)
    assert (run.pass_rate, run.errors[0][:21]) == (None, "The world's tool hang")


def test_a_baseline_with_nothing_to_compare_blocks():
    run = run_eval(lambda *_: "Hi", [HELLO])
    changed = run_eval(lambda *_: "Hi", [Case(name="hello", turns=[{"user": "Hi."}])])
    unanswered = run_eval(lambda *_: ask(fault("timeout")), [HELLO])
    for baseline in (changed, unanswered):
        assert "shares no graded case" in release_blockers(run, baseline)[0]
    assert release_blockers(run, run) == []
    assert release_blockers(run, min_pass_rate=float("nan")) != []


def test_results_open_though_they_are_past_the_limits_for_other_files(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_JSON_BYTES", 100)
    monkeypatch.setattr(documents, "MAX_VALUES", 10)
    run = run_eval(BOTS["hasty"], CASES.values())
    run.save(tmp_path / "r.json")
    assert Run.load(tmp_path / "r.json").outcomes() == run.outcomes()


def test_the_page_names_the_baseline_and_has_the_trial_that_blocks():
    replies = iter(["Hm.", "Hm.", "It has been cancelled, at last."])
    old = run_eval(BOTS["careful"], [CASES["cancel-requested"]], name="Old")
    new = run_eval(lambda *_: next(replies), old.cases, 3, name="New")
    page = EvalBoard([old, new]).page()
    assert page.count('scope="colgroup">Old (the baseline)<') == 1
    assert '<a href="#trial-0-1-2">Open this trial' in page
    assert "cancelled, at last." in page.partition('id="trial-0-1-2"')[2]
