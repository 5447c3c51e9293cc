"""Replies in the shapes that providers and compatible servers really send."""

import json
import time
from email.utils import formatdate

import openai
import pytest

from dispatchlab.agent import Budget, BudgetExceeded, FailedReply, TruncatedReply, run_loop
from dispatchlab.sim import Reply, Simulator, call
from dispatchlab.sim.outgoing import Outgoing
from support.apis import ADAPTERS, agent_on, each_api, say, streamed_or_not
from support.provider import Provider
from support.wire import CHAT, USER, post


def booking(room, id="a", **more):
    function = {"name": "book", "arguments": f'{{"room": {room}}}'}
    return {"id": id, "type": "function", "function": function, **more}


def whole(finish="stop", **message):
    return {"choices": [{"message": {"role": "assistant", **message}, "finish_reason": finish}]}


def piece(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def part(**function):
    return piece(tool_calls=[{"function": function}])


def response(*output, status="completed", **more):
    return {"status": status, "output": list(output), **more}


def message(stop, *content, **more):
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {"content": list(content), "stop_reason": stop, "usage": usage, **more}


ITEM = {"type": "function_call", "call_id": "a", "name": "book", "arguments": "{}"}
USE = {"type": "tool_use", "id": "a", "name": "book", "input": {}}
REFUSAL = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
DONE = {
    "chat": whole(content="Done."),
    "responses": response(
        {"type": "message", "content": [{"type": "output_text", "text": "Done."}]}
    ),
    "messages": message("end_turn", {"type": "text", "text": "Done."}),
}


def test_chunks_that_say_nothing_are_passed_over():
    empty = [
        {},
        {"choices": None},
        {"choices": []},
        {"choices": [{}]},
        {"choices": [{"delta": None}]},
    ]
    stream = [*empty, piece(content="Hi"), piece("stop"), *empty]
    assert Provider("chat", stream).send().text == "Hi"


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(tool_calls=[booking(1), booking(2, "b")])],
        [piece(tool_calls=[booking(1, "")]), piece(tool_calls=[booking(2, "")])],
        [piece(tool_calls=[booking(n, None, index=0)]) for n in (1, 2)],
        [piece(tool_calls=[booking(1, index=0), booking(2, index=1)])],
        [part(name="book"), part(arguments='{"room"'), part(arguments=": 1}"), part(name="book", arguments={"room": 2})],
    ],
    ids=["no index", "no ids", "one index and no ids", "one id", "in pieces"],
)  # fmt: skip
def test_streamed_calls_stay_apart(pieces):
    provider = Provider("chat", [*pieces, piece("stop")], [piece("stop", content="Done.")])
    provider.send()
    assert sorted(provider.booked) == [1, 2]
    assert post(CHAT, provider.requests[1] | {"stream": False})[0] == 200
    assert len({c["id"] for c in provider.requests[1]["messages"][1]["tool_calls"]}) == 2


@pytest.mark.filterwarnings("ignore:Pydantic serializer")
def test_whole_calls_with_parts_missing_run_in_both_loops():
    calls = [{"function": {"name": "book", "arguments": {"room": 1}}}, {"type": None, "function": {"name": "book"}}]  # fmt: skip
    provider = Provider("chat", *[whole(None, tool_calls=calls), DONE["chat"]] * 2)
    provider.send()
    assert run_loop(provider.openai(), [USER], provider.agent.registry) == "Done."
    assert sorted(provider.booked) == [0, 0, 1, 1]
    assert [post(CHAT, request)[0] for request in provider.requests] == [200] * 4


@streamed_or_not
def test_thinking_goes_back_with_its_call_and_is_not_the_answer(stream):
    signed = booking(1, extra_content={"google": {"thought_signature": "abc"}})
    thinking = {"reasoning_content": "Hmm.", "reasoning_details": [{"data": "xyz"}]}
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}, {"type": "text", "text": "Done."}]  # fmt: skip
    make = (lambda **said: [piece("stop", **said)]) if stream else whole
    provider = Provider("chat", make(tool_calls=[signed], **thinking), make(content=parts))
    assert provider.send().text == "Done."
    echoed = {"role": "assistant", "content": None, "tool_calls": [signed], **thinking}
    assert provider.requests[1]["messages"][1] == echoed


@pytest.mark.parametrize(
    ("api", "reply", "words"),
    [
        ("chat", whole("tool_calls", refusal="No.", tool_calls=[booking(1)]), "No."),
        ("chat", whole("content_filter: SAFETY", tool_calls=[booking(1)]), ""),
        ("chat", [piece(tool_calls=[booking(1)], refusal="N"), piece("stop", refusal="o.")], "No."),
        ("chat", [piece("tool_calls", tool_calls=[booking(1)]), piece("content_filter"), piece("stop")], ""),
        ("responses", response(REFUSAL, ITEM), "No."),
        ("messages", message("refusal", USE, stop_details={"explanation": "No."}), "No."),
    ],
)  # fmt: skip
def test_a_refusal_runs_nothing_and_says_so(api, reply, words):
    provider = Provider(api, reply)
    outcome = provider.send()
    assert (outcome.text, outcome.is_refused, provider.booked) == (words, True, [])


@each_api
@streamed_or_not
def test_the_conversation_goes_on_after_a_filter(api, stream):
    provider = Provider(api)
    simulator = Simulator([Reply("I", [call("book")], "content_filter", "Hmm."), "Hello."])
    agent = agent_on(simulator, api, provider.agent.registry, stream=stream)
    assert say(agent).is_refused
    assert (say(agent).text, provider.booked) == ("Hello.", [])


def test_the_plain_loop_runs_nothing_from_a_filtered_or_failed_reply():
    replies = [whole(finish, content="I", tool_calls=[booking(1)]) for finish in ("content_filter", "error")]  # fmt: skip
    provider, history = Provider("chat", *replies), [USER]
    assert run_loop(provider.openai(), history, provider.agent.registry) == "I"
    with pytest.raises(FailedReply):
        run_loop(provider.openai(), history, provider.agent.registry)
    assert (provider.booked, history[1:]) == ([], [{"role": "assistant", "content": "I"}])


@pytest.mark.parametrize(
    ("api", "reply", "error", "cause"),
    [
        ("chat", whole("error", tool_calls=[booking(1)]), FailedReply, "error"),
        ("chat", {"error": {"message": "Upstream is down."}}, FailedReply, "Upstream"),
        ("chat", whole("model_length", tool_calls=[booking(1)]), TruncatedReply, "tokens"),
        ("responses", response(ITEM, status="failed", error={"message": "Broke."}), FailedReply, "Broke"),
        ("responses", response(ITEM, status="in_progress"), FailedReply, "in_progress"),
        ("responses", response({**ITEM, "status": "incomplete"}), TruncatedReply, "tokens"),
        ("messages", message("schema_enforcement_failed", USE), FailedReply, "schema"),
    ],
)  # fmt: skip
def test_a_failed_reply_runs_nothing_and_leaves_no_trace(api, reply, error, cause):
    provider = Provider(api, reply, DONE[api])
    with pytest.raises(error, match=cause):
        provider.send()
    assert (provider.booked, len(provider.agent.history)) == ([], 1)
    assert provider.send().text == "Done."


@streamed_or_not
def test_a_paused_turn_goes_on_within_the_budget(stream):
    pause = Reply("Searching.", finish_reason="pause_turn")
    simulator = Simulator([pause, "Found.", pause, pause])
    agent = agent_on(simulator, "messages", {}, stream=stream, budget=Budget(max_turns=2))
    assert say(agent).text == "Found."
    assert simulator.requests[1]["messages"][-1]["content"][0]["text"] == "Searching."
    with pytest.raises(RuntimeError, match="No answer after 2"):
        say(agent)


def refused(status, **headers):
    return Outgoing(status, {name.replace("_", "-"): v for name, v in headers.items()}, b"{}")


@pytest.mark.parametrize(
    ("reply", "waits"),
    [
        (refused(429, retry_after="Mon, 01 Jan 2001 00:00:00 GMT"), [0]),
        (refused(429, retry_after="soon"), [0.5]),
        (refused(429, retry_after="nan"), [0.5]),
        (refused(429, retry_after_ms="-1", retry_after="2"), [2]),
        (refused(400, x_should_retry="true"), [0.5]),
    ],
)
def test_a_retry_waits_as_the_server_asks(reply, waits):
    provider = Provider("chat", reply, DONE["chat"])
    assert (provider.send().text, provider.clock.sleeps) == ("Done.", waits)


def test_a_date_is_waited_for_unless_it_is_too_far_off_or_retries_are_forbidden(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1e9)
    soon, late = (refused(503, retry_after=formatdate(1e9 + n, usegmt=True)) for n in (40, 400))
    for last in (late, refused(503, x_should_retry="false")):
        provider = Provider("chat", soon, last, DONE["chat"])
        with pytest.raises(openai.InternalServerError):
            provider.send()
        assert provider.clock.sleeps == [40]


@pytest.mark.parametrize("key", ["cache_read_input_tokens", "cache_creation_input_tokens"])
def test_cached_tokens_count(key):
    usage = {"input_tokens": 1, "output_tokens": 1, key: 98}
    provider = Provider(
        "messages", message("tool_use", USE, usage=usage), budget=Budget(max_tokens=9)
    )
    with pytest.raises(BudgetExceeded, match="Used 100 "):
        provider.send()


def test_a_used_up_quota_is_not_retried():
    reply = Outgoing(429, {}, b'{"error": {"code": "insufficient_quota"}}')
    with pytest.raises(openai.RateLimitError):
        Provider("chat", reply, DONE["chat"]).send()


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_broken_arguments_do_not_go_back(api):
    simulator = Simulator([call("book", '{"room":'), "Sorry."])
    say(agent_on(simulator, api, Provider(api).agent.registry))
    assert '"arguments": "{}"' in json.dumps(simulator.requests[1])
    assert "not valid JSON" in str(simulator.requests[1])


def test_a_streamed_thought_goes_back_whole_even_beside_plain_text():
    thought = {"type": "reasoning.text", "index": 0}
    pieces = [thought | {"text": "H"}, thought | {"text": "m"}, thought | {"signature": "s"}]
    stream = [
        *(piece(reasoning_details=[each], reasoning_content="") for each in pieces),
        piece("stop"),
    ]
    provider = Provider("chat", stream)
    provider.send()
    assert provider.agent.history[1] == {
        "role": "assistant", "content": "(no reply)", "reasoning_content": "",
        "reasoning_details": [thought | {"text": "Hm", "signature": "s"}],
    }  # fmt: skip


def test_the_items_of_a_stream_count_when_its_last_event_leaves_them_out():
    events = [{"type": "response.output_item.done", "item": ITEM}, {"type": "response.completed", "response": {"output": None}}]  # fmt: skip
    adapter = ADAPTERS["responses"]
    assert [asked.name for asked in adapter.read(adapter.assemble(events)).calls] == ["book"]
    events[1] = {"type": "response.failed", "response": {"error": {"code": "invalid_prompt"}}}
    with pytest.raises(FailedReply, match="invalid_prompt"):
        adapter.read(adapter.assemble(events))
