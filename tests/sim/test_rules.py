"""Each rule against a request that breaks it, and against its nearest legal neighbour."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatchlab.sim import Reply, Simulator, call
from dispatchlab.sim.limits import MAX_BODY_BYTES
from dispatchlab.sim.wire.messages_requests import signature
from support.wire import CHAT, MESSAGES, RESPONSES, USER, answers, asks, post, request

CLOSED = {"type": "object", "properties": {}, "additionalProperties": False}
NESTING = {**CLOSED, "required": ["a"], "properties": {"a": CLOSED}}
OPEN_INSIDE = {**NESTING, "properties": {"a": {"type": "array", "items": {"type": "object"}}}}
REASONING = {"type": "reasoning", "id": "rs_sim1", "summary": []}
THINKING = {"type": "thinking", "thinking": "Hmm.", "signature": signature("Hmm.")}
ENABLED = {"thinking": {"type": "enabled", "budget_tokens": 1024}}
TEXT = {"type": "text", "text": "Here."}
USE, RESULT = asks(MESSAGES, "a")[0]["content"][0], answers(MESSAGES, "a")[0]["content"][0]
R_CALL, R_OUT = asks(RESPONSES, "a")[0], answers(RESPONSES, "a")[0]


def chat(*history, **function):
    tools = [{"type": "function", "function": {"name": "f", **function}}]
    return CHAT, request(CHAT, [USER, *history], tools=tools)


def chat_round(**result):
    return chat(*asks(CHAT, "a"), *answers(CHAT, "a", **result))


def responses(*history, **tool):
    tools = [{"type": "function", "name": "f", **tool}]
    return RESPONSES, request(RESPONSES, [USER, *history], tools=tools)


def messages(*turns, names=("f",), **more):
    history = [{"role": ("assistant", "user")[n % 2], "content": c} for n, c in enumerate(turns)]
    tools = [{"name": name, "input_schema": CLOSED} for name in names]
    return MESSAGES, request(MESSAGES, [USER, *history], tools=tools, **more)


def holding(**schema):
    return {**NESTING, "properties": {"a": schema}}


def adding(sent, **more):
    return sent[0], sent[1] | more


DESCRIBED_REFERENCE = holding(**{"$ref": "#", "description": "Itself."})
AB, A, B = asks(CHAT, "a", "b")[0], *answers(CHAT, "a", "b")
SAID = {"role": "assistant", "content": "Hi"}
RULES = [
    ("C1", "messages.[1].role", chat(AB, A), chat(AB, B, A)),
    ("C1", "messages.[1].role", chat(AB, A, SAID, USER), chat(AB, A, B, SAID, USER)),
    ("C2", "messages.[1].role", chat(A), chat_round()),
    ("C2", "messages.[5].role", chat(AB, A, B, SAID, A), chat(AB, A, B, AB, A, B)),
    ("C3", "messages.[3].role", chat(AB, A, USER, B), chat(AB, A, B, USER)),
    ("C4", "messages.[4].tool_call_id", chat(AB, A, B, A), chat(AB, A, B)),
    ("C5", "messages[2].content", chat_round(content={}), chat_round(content="", name="f")),
    ("C6", "messages[2].content[0].type", chat_round(content=[{"id": 1}]), chat_round(content=[TEXT])),
    ("C7", "messages[1].tool_calls", chat({**SAID, "tool_calls": []}), chat({**SAID, "tool_calls": None})),
    ("C8", "tools[0].function.name", chat(name="a" * 65), chat(name="a" * 64)),
    ("C8", "tools[0].function.name", chat(name="a\n"), chat(name="a-b_9")),
    ("C9", "messages[1].tool_calls[0].function.name",
     chat(*asks(CHAT, "a", name="a.b"), A), chat(*asks(CHAT, "x" * 51, name="not_offered"), *answers(CHAT, "x" * 51))),
    ("C10", "tools[0].function.parameters", chat(strict=True, parameters=OPEN_INSIDE), chat(parameters=OPEN_INSIDE)),
    ("C11", "tools[0].function.parameters",
     chat(strict=True, parameters={**NESTING, "required": []}), chat(strict=True, parameters=NESTING)),
    ("C12", "tools[0].function.parameters", chat(parameters=holding(type="array")), chat(parameters=holding(type="array", items={}))),
    ("C13", "tools[0].function.parameters", chat(strict=True, parameters=holding(oneOf=[CLOSED])), chat(strict=True, parameters=holding(anyOf=[CLOSED]))),
    ("C13", "tools[0].function.parameters", chat(strict=True, parameters=DESCRIBED_REFERENCE), chat(parameters=DESCRIBED_REFERENCE)),
    ("C14", "tool_choice", adding(chat(), tools=None, tool_choice="auto"), adding(chat(), tool_choice="auto")),
    ("C14", "parallel_tool_calls", adding(chat(), tools=None, parallel_tool_calls=False), adding(chat(), parallel_tool_calls=False)),
    ("C15", "tool_choice", adding(chat(), tool_choice={"type": "function", "function": {"name": "g"}}), adding(chat(), tool_choice="none")),
    ("C16", "messages[1].content", chat({**SAID, "content": None}, USER), chat({**SAID, "content": ""}, USER)),
    ("R1", "input", responses(R_CALL), responses({**R_CALL, "async": True})),
    ("R2", "input", responses(R_OUT), responses(R_CALL, R_OUT, R_OUT)),
    ("R3", "input", responses({**R_CALL, "id": "fc_sim1r_0"}, R_OUT), responses(REASONING, {**R_CALL, "id": "fc_sim1r_0"}, R_OUT)),
    ("R4", "input", responses(REASONING, USER), responses(REASONING, SAID, USER)),
    ("R5", "input[2].output", responses(R_CALL, {"type": R_OUT["type"], "call_id": "a"}), responses(R_CALL, {**R_OUT, "output": ""})),
    ("R6", "tools[0].name", responses(name="a b"), responses(name="a-b")),
    ("R7", "input[1].status",
     responses({**REASONING, "status": None}, R_CALL, R_OUT), responses(REASONING, {**R_CALL, "status": "completed"}, R_OUT)),
    ("R8", "tools[0].parameters", responses(strict=True, parameters=OPEN_INSIDE), responses(strict=True, parameters=NESTING)),
    ("R9", "tools[0].parameters", responses(strict=True, parameters={**NESTING, "required": []}), responses(parameters={**NESTING, "required": []})),
    ("R10", "tools[0].parameters", responses(parameters=holding(type=["array", "null"])), responses(parameters=holding(type="array", items=CLOSED))),
    ("R11", "tools[0].parameters", responses(strict=True, parameters=DESCRIBED_REFERENCE), responses(strict=True, parameters=holding(**{"$ref": "#"}))),
    ("R12", "tool_choice", adding(responses(), tools=[], tool_choice="required"), adding(responses(), tools=[], tool_choice="auto")),
    ("A1", "messages.1:", messages([USE], "Hello?"), messages([USE], [RESULT])),
    ("A2", "messages.2.content.0:", messages("Hi", [RESULT]), messages([USE], [{**RESULT, "status": "running"}], "Wait", [RESULT])),
    ("A3", "messages.1:", messages([USE], [TEXT, RESULT]), messages([TEXT, USE], [RESULT, TEXT])),
    ("A4", "messages.3.content.0:", messages([USE], [RESULT], [USE], [RESULT]),
     messages([USE], [RESULT], [{**USE, "id": "b"}], [{**RESULT, "tool_use_id": "b"}])),
    ("A5", "messages.2.content.1:", messages([USE], [RESULT, RESULT]), messages([USE], [RESULT])),
    ("A6", "messages.1.content.0.tool_use.input:", messages([{**USE, "input": "{}"}], [RESULT]), messages([{**USE, "input": {"a": "{}"}}], [RESULT])),
    ("A7", "messages.1.content.0.tool_use.id:", messages([{**USE, "id": "a:1"}], [{**RESULT, "tool_use_id": "a:1"}]),
     messages([{**USE, "id": "a-1"}], [{**RESULT, "tool_use_id": "a-1"}])),
    ("A8", "messages.2.content.0.tool_result:", messages([USE], [{**RESULT, "content": "", "is_error": True}]), messages([USE], [{**RESULT, "content": ""}])),
    ("A9", "messages.1.content.0.type:", messages([USE], [RESULT], **ENABLED), messages([USE], [RESULT], thinking={"type": "adaptive"})),
    ("A9", "messages.1.content.0.type:", messages([USE, THINKING], [RESULT], **ENABLED), messages([USE], [RESULT], "Done", "More", **ENABLED)),
    ("A10", "messages.1.content.0:", messages([{**THINKING, "thinking": "Hm."}, USE], [RESULT]), messages([THINKING, USE], [RESULT], **ENABLED)),
    ("A11", "tools:", messages(names=["f", "f"]), messages(names=["f", "F"])),
    ("A12", "tools.0.custom.name:", messages(names=["a" * 129]), messages(names=["a" * 128])),
    ("A13", "messages:", messages([{**TEXT, "text": ""}, USE], [RESULT]), messages([TEXT, USE], [RESULT])),
    ("A14", "messages.1:", messages([], "More"), messages([])),
    ("A15", "tool_choice:", messages(tool_choice={"type": "tool", "name": "g"}), messages(tool_choice={"type": "auto"})),
    ("A16", "tool_choice:", messages(tool_choice={"type": "any"}, **ENABLED), messages(tool_choice={"type": "none"}, **ENABLED)),
    ("A17", "tools.0.custom.input_schema.type:", adding(messages(), tools=[{"name": "f", "input_schema": {"properties": {}}}]), messages()),
    ("A18", "tools.0.type:", adding(messages(), tools=chat()[1]["tools"]), adding(messages(), tools=[{"type": "web_search_20250305", "name": "web_search"}])),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "where", "broken", "legal"), RULES, ids=[r[0] for r in RULES])
def test_rule(rule, where, broken, legal):
    status, body, entry = post(*broken)
    assert (status, entry.rule, body["error"]["type"]) == (400, rule, "invalid_request_error")
    if rule.startswith("A"):
        assert body["type"] == "error"
        assert body["error"]["message"].startswith(where)
    else:
        assert body["error"]["param"] == where
    assert post(*legal)[0] == 200


paths = st.sampled_from([CHAT, RESPONSES, MESSAGES])


@given(paths, st.lists(st.integers(1, 4), min_size=1, max_size=5), st.data())
def test_a_legal_conversation_passes_and_any_one_damage_fails(path, sizes, data):
    rounds = [[f"c{turn}_{n}" for n in range(size)] for turn, size in enumerate(sizes)]

    def conversation(damaged=None, damage=None):
        history = [USER]
        for ids in rounds:
            called, answered = ids, list(data.draw(st.permutations(ids)))
            if ids is damaged:
                called, answered = damage(called, answered)
            history += (asks(path, *called) if called else []) + answers(path, *answered)
            history += data.draw(st.sampled_from([[], [USER], [SAID, USER]]))
        return request(path, history)

    damages = [
        lambda called, answered: (called, answered[1:]),
        lambda called, answered: (called[1:], answered),
        lambda called, answered: (called, ["other", *answered[1:]]),
        *([lambda called, answered: (called, answered + answered[:1])] * (path != RESPONSES)),
    ]
    assert post(path, conversation())[0] == 200
    broken = conversation(data.draw(st.sampled_from(rounds)), data.draw(st.sampled_from(damages)))
    assert post(path, broken)[0] == 400


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in list(keys):
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize("junk", [None, 7, "x\ud800", [], [7], {}, {"type": []}, [{"type": []}]])
def test_no_value_in_any_place_causes_a_crash(junk):
    fixtures = [
        {"match": {"toolName": "f", "systemPrompt": "x", "responseFormat": "x"}, "response": {}}
    ]
    fixtures.append(
        {
            "workflow": {
                "run": {"toolCalls": [{"name": "f"}]},
                "response": {"content": "{{tool.result}}"},
            }
        }
    )
    simulator = Simulator.from_fixtures(fixtures)
    for _, _, _, (path, legal) in RULES:
        body = json.loads(json.dumps(legal))
        for holder, key in list(places(body)):
            original, holder[key] = holder[key], copy.deepcopy(junk)
            assert post(path, body, simulator)[0] in (200, 400)
            holder[key] = original


@pytest.mark.parametrize(
    ("raw", "status"),
    [(b"", 400), (b"[]", 400), (b"\xff{", 400), (b"[" * 99_999, 400), (b" " * (MAX_BODY_BYTES + 1), 413),
     (b'{"a":' * 101 + b"1" + b"}" * 101, 400)],
    ids=["empty", "list", "not-utf8", "deep", "large", "nested"],
)  # fmt: skip
def test_an_unusable_body_is_refused(raw, status):
    response = Simulator().handle(CHAT, raw)
    assert response.status == status
    # None of these names a model, which would earn a 400 by itself.
    assert b"The body cannot be used" in response.content


def test_responses_keeps_history_for_previous_response_id():
    simulator = Simulator([Reply(calls=[call("f", id="a")], reasoning="Hmm."), "Done."])
    first = post(RESPONSES, request(RESPONSES, "Hi"), simulator)[1]["id"]
    for history, previous, status in [
        ([USER], first, 400),
        ([R_OUT], "gone", 400),
        ([R_OUT], first, 200),
    ]:
        body = request(RESPONSES, history, previous_response_id=previous)
        assert post(RESPONSES, body, simulator)[0] == status
