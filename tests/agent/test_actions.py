"""Deadlines, idempotency keys, and an approval that outlives its process."""

import asyncio
import functools
import json
import subprocess
import sys
import threading
from decimal import Decimal

import pytest
from pydantic import BaseModel, SecretStr

from dispatchlab.agent import Budget, TurnLimitReached, execute, execute_all, idempotent
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call
from support.apis import agent_on, each_api, say


def test_no_call_waits_for_a_thread():
    everyone = threading.Barrier(80)
    calls = [call("meet", id=str(number)) for number in range(80)]
    results = asyncio.run(execute_all(calls, {"meet": lambda: everyone.wait(20)}))
    assert sorted(int(result.content) for result in results) == list(range(80))


def test_stop_iteration_is_a_failure_and_not_a_timeout():
    (result,) = asyncio.run(execute_all([call("first")], {"first": lambda: next(iter(()))}))
    assert json.loads(result.content)["error_type"] == "tool_failed"


class Charges:
    def create(self, cents: int, idempotency_key: str):
        return idempotency_key


class Deposits(Charges):
    pass


class Refunds:
    def create(self, cents: int, idempotency_key: str):
        return idempotency_key


def post(path: str, cents: int, idempotency_key: str):
    return idempotency_key


def test_tools_of_one_name_have_their_own_keys_and_one_tool_keeps_its_key():
    def keys():
        tools = [kind().create for kind in (Charges, Deposits, Refunds)]
        tools += [functools.partial(post, path) for path in ("/charge", "/refund")]
        return [idempotent(tool, "checkout")(cents=5) for tool in tools]

    assert keys() == keys()
    assert len(set(keys())) == 5


def test_tools_from_one_factory_are_told_apart_by_their_names_in_the_registry():
    def make():
        async def send(cents: int, idempotency_key: str):
            return idempotency_key

        return idempotent(send, "checkout")

    calls = [call(name, {"cents": 5}) for name in ("charge", "refund", "charge")]
    results = asyncio.run(execute_all(calls, {"charge": make(), "refund": make()}))
    first, other, again = (result.content for result in results)
    assert first == again != other
    keyed = idempotent(Charges().create, "checkout")
    assert execute(call("create", {"cents": 5}), {"create": keyed}).content == keyed(5)


def test_a_key_goes_by_what_the_arguments_mean():
    class Payment(BaseModel):
        card: SecretStr
        amount: Decimal
        tags: dict

    def key(card="1", amount="10.5", **tags):
        payment = Payment(card=card, amount=amount, tags=tags)
        return idempotent(Charges().create, "checkout")(payment)

    assert key(a=1, b=2.0) == key(amount="10.50", b=2, a=1)
    assert len({key(), key(card="2"), key(amount="105"), key(a=1), key(a="1"), key(a=True)}) == 6


def test_a_key_is_the_same_in_a_script_and_in_a_process_that_imports_it(tmp_path):
    (tmp_path / "till.py").write_text(
        "from dispatchlab.agent import idempotent\n"
        "def pay(items, idempotency_key): print(idempotency_key)\n"
        "idempotent(pay, 'checkout')(set('abcdefgh'))\n"
    )
    ways = (["till.py"], ["-c", "import till"])
    first, second = (subprocess.check_output([sys.executable, *way], cwd=tmp_path) for way in ways)
    assert first == second
    assert len(first.strip()) == 64


DRAFT = call("create_refund_draft", {"ticket_id": "T-101", "amount_cents": 5, "reason": "Split"})
CANCEL = call("cancel_order", {"order_id": "1043"})


def paused(api):
    agent = agent_on(
        Simulator([[DRAFT, CANCEL]]), api, Shop().tools,
        needs_approval=lambda asked: asked.name == "cancel_order",
    )  # fmt: skip
    say(agent)
    return json.loads(json.dumps(agent.to_dict()))


@each_api
@pytest.mark.parametrize("is_approved", [True, False])
def test_a_saved_pause_resumes_and_runs_only_what_waited(api, is_approved):
    saved, shop = paused(api), Shop()
    agent = agent_on(Simulator(["Done."]), api, shop.tools)
    agent.restore(saved)
    assert [waiting.name for waiting in agent.waiting] == ["cancel_order"]
    assert asyncio.run(agent.resume(agent.waiting if is_approved else [])).text == "Done."
    assert [attempt.tool for attempt in shop.attempts] == ["cancel_order"] * is_approved
    assert "D-1" in json.dumps(agent.history)
    assert saved == paused(api)


def test_a_restored_agent_has_already_spent_what_the_first_did():
    agent = agent_on(Simulator(["Done."]), "chat", Shop().tools, budget=Budget(max_turns=1))
    agent.restore(paused("chat"))
    with pytest.raises(TurnLimitReached):
        asyncio.run(agent.resume([]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format": "other"}, "not a saved agent"), ({"open_calls": [7]}, "damaged"), ({"adapter": "MessagesAdapter"}, "MessagesAdapter")],
)  # fmt: skip
def test_a_wrong_save_is_refused_and_changes_nothing(change, cause):
    agent = agent_on(Simulator(["Hi"]), "chat", {})
    say(agent)
    with pytest.raises(ValueError, match=cause):
        agent.restore(paused("chat") | change)
    assert len(agent.history) == 2
