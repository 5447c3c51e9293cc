"""The faults from the field, against the finished agent on each API."""

import asyncio
import json
from dataclasses import replace

import pytest

from dispatchlab import agent as finished
from dispatchlab.shop import FakeClock, Shop
from dispatchlab.sim import Reply, Simulator, call, fault
from support.apis import agent_on, each_api, say, streamed_or_not

LOOK_UP = call("look_up_order", {"order_id": "1042"})
CANCEL = call("cancel_order", {"order_id": "1043"})
DRAFT = call("create_refund_draft", {"ticket_id": "T-101", "amount_cents": 5, "reason": "Split"})


def cancelling(asked):
    return asked.name == "cancel_order"


@each_api
@streamed_or_not
@pytest.mark.parametrize(
    ("kind", "runs"),
    [("interleaved", 2), ("same_index", 2), ("stop_with_calls", 2), ("repeated_call", 3),
     ("empty_arguments", 1), ("null_arguments", 1), ("list_arguments", 1), ("double_encoded", 1),
     ("broken_json", 1), ("invented_name", 1), ("cut_stream", 0), ("rate_limit", 0), ("timeout", 0)],
)  # fmt: skip
def test_the_conversation_goes_on(api, stream, kind, runs):
    shop, line = Shop(), fault(kind, Reply("One moment.", [CANCEL, LOOK_UP], reasoning="Hmm."))
    agent = agent_on(Simulator([line, "Done."]), api, shop.tools, stream=stream)
    agent.client._strict_response_validation = kind != "cut_stream"
    assert say(agent).text == "Done."
    assert len(shop.attempts) == runs


@each_api
@streamed_or_not
def test_a_truncated_call_never_runs_and_an_empty_reply_never_spins(api, stream):
    # Only the last call is cut, so the first would run if the agent let it.
    truncated = fault("truncated", [CANCEL, DRAFT])
    shop, simulator = Shop(), Simulator([truncated, fault("empty_tool_use"), "Hi"])
    agent = agent_on(simulator, api, shop.tools, stream=stream)
    with pytest.raises(finished.TruncatedReply):
        say(agent)
    assert (say(agent).text, say(agent).text, shop.attempts) == ("", "Hi", [])


@pytest.mark.parametrize(
    ("budget", "error", "requests"),
    [(finished.Budget(max_turns=2), finished.TurnLimitReached, 2),
     (finished.Budget(max_tokens=1), finished.BudgetExceeded, 1),
     (finished.Budget(max_identical_calls=2), finished.BudgetExceeded, 3)],
)  # fmt: skip
def test_a_budget_stops_the_requests(budget, error, requests):
    simulator = Simulator(lambda request: LOOK_UP)
    agent = agent_on(simulator, "messages", Shop().tools, budget=budget)
    for turn in (1, 2):
        with pytest.raises(error):
            say(agent)
        assert len(simulator.requests) == requests * turn
    simulator.assert_no_rejections()


def test_retries_back_off_and_obey_the_server():
    clock = FakeClock()
    script = [fault("server_error", retry_after=None)] * 2 + [
        fault("rate_limit", retry_after=7)
    ] * 2
    retry = finished.Retry(4, sleep=clock.async_sleep, jitter=lambda: 0)
    with pytest.raises(Exception, match="429"):
        say(agent_on(Simulator(script), "chat", {}, retry=retry))
    assert clock.sleeps == [0.5, 1, 7]


@each_api
def test_approval_runs_each_call_once_and_fits_only_its_own(api):
    shop, simulator = Shop(), Simulator([[DRAFT, CANCEL], "Done."])
    agent = agent_on(simulator, api, shop.tools, needs_approval=cancelling)
    (waiting,) = say(agent).waiting
    assert shop.orders["1043"].status == "processing"
    with pytest.raises(ValueError, match="waiting"):
        asyncio.run(agent.resume([replace(waiting, arguments='{"order_id": "1044"}')]))
    assert asyncio.run(agent.resume([waiting])).text == "Done."
    with pytest.raises(ValueError, match="waiting"):
        asyncio.run(agent.resume([waiting]))
    assert (len(shop.drafts), shop.orders["1043"].status) == (1, "cancelled")


@each_api
@pytest.mark.parametrize("go_on", [lambda a: a.send("Never mind."), lambda a: a.resume([])])
def test_an_abandoned_or_declined_call_gets_a_result(api, go_on):
    shop = Shop()
    agent = agent_on(Simulator([CANCEL, "Fine."]), api, shop.tools, needs_approval=cancelling)
    say(agent)
    assert (asyncio.run(go_on(agent)).text, shop.changes) == ("Fine.", [])


def test_a_charge_that_timed_out_is_not_made_twice():
    shop, charge = Shop(), call("charge_card", {"order_id": "1043", "amount_cents": 500})
    shop.charge_replies_to_lose = 1
    tools = {"charge_card": finished.idempotent(shop.charge_card, "checkout-1")}
    simulator = Simulator([charge, charge, "Paid."])
    say(agent_on(simulator, "chat", tools))
    assert (len(shop.attempts), len(shop.charges)) == (2, 1)
    assert "idempotency_key" not in json.dumps(simulator.requests[0])


def test_calls_run_together_and_each_has_a_deadline():
    async def run():
        barrier = asyncio.Barrier(2)
        tools = {"meet": barrier.wait, "hang": asyncio.Event().wait}
        calls = [call("meet", id="a"), call("hang", id="b"), call("meet", id="c")]
        return await finished.execute_all(calls, tools, timeout=0.3)

    results = [(result.call_id, result.is_error) for result in asyncio.run(run())]
    assert results == [("a", False), ("b", True), ("c", False)]


def test_a_cancelled_turn_leaves_one_result_for_each_call():
    async def run():
        async def hang():
            task.cancel()
            await asyncio.Event().wait()

        agent = agent_on(Simulator([call("hang"), "Back."]), "chat", {"hang": hang})
        task = asyncio.ensure_future(agent.send("Hi"))
        await asyncio.wait([task])
        assert "cancelled" in agent.history[-1]["content"]
        return await agent.send("Hello?")

    assert asyncio.run(run()).text == "Back."
