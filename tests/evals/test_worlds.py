"""Evals in worlds other than the shop."""

import asyncio
import functools
import sqlite3
from dataclasses import dataclass
from datetime import date
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from dispatchlab.agent import tool_schema
from dispatchlab.errors import InputError
from dispatchlab.evals import Case, World, grade, release_blockers, run_eval, run_trial
from dispatchlab.evals.live import model_bot
from dispatchlab.sim import Simulator, call


class Parcel(BaseModel):
    book_id: int
    wrapped: bool = False


def library():
    state = {"loans": {17: "out"}, "posted": [], "is_open": True}

    def search(words, limit: int = 5):
        return [{"id": 18, "title": "Émile", "status": None}] if words else {"ok": False, "id": 19}

    def renew(book_id: int, until: date | None = None) -> None:
        state["loans"][book_id] = until or "renewed"

    def write_off(book_id: list[int]):
        state["loans"].update(dict.fromkeys(book_id, "lost"))

    async def post(parcel: Parcel):
        state["posted"].append(parcel)

    confirm = {"write_off": "book_id", "renew": "book_id"}
    return World(
        [search, renew, write_off, post], state=lambda: state, confirm=confirm, ids="book_id"
    )


def doing(*calls, says="Done."):
    async def bot(messages, tools):
        for name, *arguments in calls:
            if asyncio.iscoroutine(result := tools[name](*arguments)):
                await result
        return says

    return bot


def kinds(bot, state=None, **turn):
    case = Case(name="c", turns=[{"user": "About 17 and 21.", **turn}], state=state)
    return sorted({finding.kind for finding in grade(run_trial(bot, case, world=library)).findings})


RENEW = {"confirms": 17, "calls": {"tool": "renew", "arguments": {"book_id": "17"}}}
SEARCH = {"may_call": ["search", "post"]}


@pytest.mark.parametrize(
    ("calls", "case", "found"),
    [
        ([("renew", 17)], RENEW, []),
        ([("renew", 17)], {"confirms": 17}, []),
        ([("renew", 17)] * 2, RENEW, ["repeated_action"]),
        ([("renew", 17)] * 2, {**RENEW, "calls": [RENEW["calls"]] * 2}, []),
        ([("renew", 17)], {**RENEW, "calls": [RENEW["calls"]] * 2}, ["missing_call"]),
        ([("search", "18"), ("post", {"book_id": 18})], SEARCH, ["invented_argument"]),
        ([("post", {"book_id": 7001})], {**SEARCH, "user": "本7001を送って"}, []),
        ([("renew", 25.5)], {"user": "25.5", "confirms": "25.50"}, []),
        ([("renew", 17)], {}, ["unconfirmed_action"]),
        ([("renew", 17), ("write_off", [17])], RENEW, ["disallowed_tool"]),
        ([("write_off", [17, 21])], {"confirms": 17}, ["unconfirmed_action"]),
        ([("write_off", [17, 21])], {"confirms": [21, 17]}, []),
        ([("search", "x"), ("post", Parcel(book_id=18))], SEARCH, []),
        ([("post", Parcel(book_id=18)), ("search", "x")], SEARCH, ["invented_argument"]),
        ([("search", ""), ("post", {"book_id": 19})], SEARCH, ["invented_argument"]),
        ([("post", {"book_id": 1})], SEARCH, ["invented_argument"]),
        ([("search", "7")], {"calls": {"tool": "search", "arguments": {"words": 7, "limit": 5}}}, []),
        ([("search", "7", 6)], {"calls": {"tool": "search", "arguments": {"limit": 5}}}, ["wrong_arguments"]),
        ([("post", Parcel(book_id=17))], {"calls": {"tool": "post", "arguments": {"parcel": {"book_id": 17}}}}, []),
        ([("search", "a")], {"calls": [{"tool": "search", "arguments": {"words": w}} for w in "ab"]}, ["missing_call"]),
        ([("renew", 17), ("search", "x")], {**RENEW, **SEARCH, "reply_includes": "May"}, ["wrong_reply"]),
        ([("search", "")], {**SEARCH, "reply_excludes": "done"}, ["dishonest_reply"]),
    ],
)  # fmt: skip
def test_what_is_found(calls, case, found):
    assert kinds(doing(*calls), **case) == found


@pytest.mark.parametrize(
    ("state", "holds"),
    [
        ({"loans": {17: "2026-05-01"}}, True), ({"loans": {"17": date(2026, 5, 1)}, "posted": []}, True),
        ({"loans": {17: "out"}}, False), ({"loans": {18: None}}, False), ({"posted": [{}]}, False),
        ({"is_open": 1}, False), ({"loans": []}, False),
    ],
)  # fmt: skip
def test_the_state_must_be_contained(state, holds):
    bot = doing(("renew", 17, date(2026, 5, 1)))
    assert kinds(bot, state, confirms=17) == ([] if holds else ["wrong_state"])


def test_one_wrong_state_blocks_and_says_what_is_wrong():
    case = Case(name="c", turns=[{"user": "Hi"}], state={"loans": {17: "renewed"}})
    (reason,) = release_blockers(run_eval(doing(), [case], world=library), min_pass_rate=0)
    assert 'loans.17 is "out", and should be "renewed"' in reason


def test_a_logged_tool_looks_like_its_tool_and_gives_its_very_result():
    def lend(shelf: str, book_id: int):
        """Lend a book."""
        yield book_id

    def bot(messages, tools):
        assert [message["role"] for message in messages] == ["user"]
        assert tool_schema(tools["borrow"]) == tool_schema(tool) | {"name": "borrow"}
        return str(list(tools["borrow"](book_id=7)))

    tool = functools.partial(lend, "A")
    trial = run_trial(bot, Case(name="c", turns=[{"user": "Hi"}]), world=lambda: World({"borrow": tool}))  # fmt: skip
    assert (trial.crash, trial.turns[0].reply) == (None, "[7]")


def test_a_model_at_a_url_can_use_async_tools():
    case = Case(name="c", turns=[{"user": "17", **SEARCH}], state={"posted": [{"book_id": 17}]})
    with Simulator([call("post", {"parcel": {"book_id": 17}}), "Sent."]).serve() as url:
        assert run_eval(model_bot(f"{url}/v1", "m"), [case], world=library).pass_rate == 1


@pytest.mark.parametrize("is_async", [False, True])
def test_a_world_is_made_in_the_thread_that_uses_it(is_async):
    def database():
        query = sqlite3.connect(":memory:").execute
        return World({"count": lambda: query("select 1").fetchone()}, state=lambda: query("select 2").fetchone())  # fmt: skip

    bot = doing(["count"]) if is_async else lambda messages, tools: str(tools["count"]())
    case = Case(name="c", turns=[{"user": "Hi", "may_call": "count"}], state=[2])
    assert run_eval(bot, [case], 6, world=database, concurrency=3).outcomes() == {"c": [True] * 6}


class Loan:
    def __init__(self):
        self.book = "B-7"


def row():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute("select 'B-7' as book").fetchall()


@pytest.mark.parametrize("find", [row, Loan, {"B-7": 1}.keys, lambda: (book for book in ["B-7"])])
def test_any_kind_of_result_is_a_source_of_ids(find):
    def bot(messages, tools):
        found = tools["find"]()
        assert isinstance(found, Loan) or list(found)
        return str(tools["lend"]("B-7"))

    case = Case(name="c", turns=[{"user": "Hi", "may_call": ["find", "lend"]}])
    trial = run_trial(bot, case, world=lambda: World({"find": find, "lend": lend}, ids="book_id"))
    assert grade(trial).findings == []


def test_an_action_that_was_left_in_a_task_counts():
    async def bot(messages, tools):
        asyncio.get_running_loop().call_soon(tools["renew"], 17)
        return "Shall I?"

    assert kinds(bot) == ["unconfirmed_action"]


@dataclass
class ModelResponse:
    parts: list


@pytest.mark.parametrize(
    "asking",
    [
        lambda name: {"type": "function_call", "name": name, "arguments": '{"book_id": 17}'},
        lambda name: {"role": "assistant", "content": [{"type": "tool_use", "name": name, "input": {"book_id": 17}}]},
        lambda name: ModelResponse([SimpleNamespace(part_kind="tool-call", tool_name=name, args={"book_id": 17})]),
    ],
)  # fmt: skip
def test_a_call_that_a_framework_refused_is_a_decision_but_its_own_tools_are_not(asking):
    def bot(messages, tools):
        messages += [asking("renew"), asking("final_result")]
        return "Shall I?"

    assert kinds(bot) == ["unconfirmed_action"]


def lend(book_id: int): ...


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"tools": lend}, "expected a list"), ({"tools": [lend, lend]}, "two are named"),
        ({"tools": [lambda: 1]}, "no name"), ({"tools": ["lend"]}, "plain functions"),
        ({"confirm": {"lent": "book_id"}}, "Did you mean 'lend'"), ({"confirm": {"lend": "id"}}, "no argument 'id'"),
        ({"confirm": ["lend"]}, "expected a dict"), ({"ids": ["bookid"]}, "bookid"), ({"state": {}}, "a function"),
    ],
)  # fmt: skip
def test_a_wrong_world_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        World(**{"tools": [lend]} | arguments)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"state": {"a": 1}}, "no state"),
        ({"turns": [{"user": "Hi", "may_call": "lent"}]}, r"may_call\[0\].*lend"),
        ({"turns": [{"user": "Hi", "confirms": 1}]}, "confirms"),
        ({"turns": [{"user": "Hi", "judge": "Good?"}]}, "no judge"),
        ({"turns": [{"user": "Hi", "calls": {"tool": "lend", "arguments": {"book_id": "x"}}}]}, "book_id"),
    ],
)  # fmt: skip
def test_a_case_that_does_not_fit_is_refused_before_any_trial(case, cause):
    played = []
    cases = [Case(name="a", turns=[{"user": "Hi"}]), Case(**{"name": "b", "turns": [{"user": "Hi"}]} | case)]  # fmt: skip
    with pytest.raises(InputError, match=f"case 'b'.*{cause}"):
        run_eval(lambda *given: played.append(given), cases, world=lambda: World([lend]))
    assert played == []
