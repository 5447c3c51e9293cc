import json

import pytest
from ruamel.yaml import YAML

from dispatchlab.errors import InputError
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, journal
from dispatchlab.sim.fixtures import load_fixtures
from support.apis import agent_on, each_api, say, streamed_or_not
from support.wire import CHAT, MESSAGES, USER, answers, asks, post, request

FILE = """\
- name: order-status
  priority: 20
  match: {toolName: look_up_order, userMessage: where is}
  workflow:
    run:
      toolCalls:
        - {id: call_status, name: look_up_order, arguments: '{"order_id": "1042"}', result: spare}
    response:
      content: "Order {{tool.look_up_order.args.order_id}}: {{tool.look_up_order.result}}"
- name: order-status-failed
  priority: 10
  match:
    toolCallId: call_status
    conditions:
      - {field: '$.messages.#(role=="tool").content', operator: contains, value: timeout}
  response: {content: Pas de réponse.}
"""
FIXTURES = YAML(typ="safe").load(FILE)


def returning(text):
    return {"look_up_order": lambda order_id: text}


def workflow(name, content="done", **match):
    run = {"toolCalls": [{"id": name, "name": "f"}]}
    return {
        "name": name,
        "match": match,
        "workflow": {"run": run, "response": {"content": content}},
    }


@each_api
@streamed_or_not
def test_both_phases_and_a_second_turn(api, stream):
    simulator = Simulator.from_fixtures(FIXTURES)
    agent = agent_on(simulator, api, returning("{{tool.result}} \\1"), stream=stream)
    assert say(agent).text == say(agent).text == "Order 1042: {{tool.result}} \\1"
    assert [(e.api, e.phase) for e in simulator.journal] == [(api, 1), (api, 2)] * 2
    simulator.assert_workflow_completed("order-status", times=2)
    agent.registry = returning("timeout")
    assert say(agent).text == "Pas de réponse."


def test_the_fixtures_own_result_stands_in_and_is_marked():
    simulator = Simulator.from_fixtures(FIXTURES)
    assert say(agent_on(simulator, "chat", returning(""))).text == "Order 1042: spare"
    assert [entry.used_fixture_result for entry in simulator.journal] == [False, True]


def test_matched_twice_is_not_completed():
    simulator = Simulator.from_fixtures(workflow("w"))
    post(CHAT, request(CHAT, [USER, *asks(CHAT, "w"), *answers(CHAT, "w")]), simulator)
    post(CHAT, request(CHAT, [USER]), simulator)
    simulator.assert_fixture_matched("w", times=2)
    with pytest.raises(AssertionError, match="end 0 times"):
        simulator.assert_workflow_completed("w")
    with pytest.raises(AssertionError, match="not 3"):
        simulator.assert_fixture_matched("w", times=3)


def condition(field, operator, value=None):
    return {"conditions": [{"field": field, "operator": operator, "value": value}]}


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        ({"toolName": "f"}, {"toolName": "g"}),
        ({"userMessage": "WHERE"}, {"userMessage": "first"}),
        ({"userMessage": "/^where.*\\?$/i"}, {"userMessage": "/^order/"}),
        ({"systemPrompt": "kind"}, {"systemPrompt": "rude"}),
        ({"model": "/^m$/"}, {"model": "gpt"}),
        ({"responseFormat": "text"}, {"responseFormat": "json_object"}),
        ({"toolCallId": "b"}, {"toolCallId": "a"}),
        ({"hasToolResult": True}, {"hasToolResult": False}),
        ({"turnIndex": 2}, {"turnIndex": 3}),
        ({"sequenceIndex": 0}, {"sequenceIndex": 1}),
        (
            condition("messages.1.content", "equals", "first"),
            condition("$.messages[-1].content", "not_equals", "ok"),
        ),
        (condition("max_tokens", "gte", 9), condition("max_tokens", "lt", 9)),
        (condition("messages.#.role", "matches", "^t"), condition("seed", "exists")),
    ],
)
def test_match_keys(holds, fails):
    history = [{"role": "user", "content": "first"}, {"role": "assistant", "content": "Hi"}, USER]
    history += asks(MESSAGES, "a", "b") + answers(MESSAGES, "a", "b")
    body = request(MESSAGES, history, system="Be kind.", tools=[{"name": "f", "input_schema": {}}])
    for match, status in ((holds, 200), (fails, 404)):
        simulator = Simulator.from_fixtures({"name": "only", "match": match, "response": {}})
        got, reply, _ = post(MESSAGES, body, simulator)
        assert got == status
    assert "'only'" in reply["error"]["message"]
    assert next(iter(fails)) in reply["error"]["message"]


def test_a_workflow_keeps_its_sequence_index_for_the_whole_turn():
    plans = [workflow("b", "second", sequenceIndex=1), workflow("a", "first", sequenceIndex=0)]
    simulator = Simulator.from_fixtures([{**workflow("off"), "enabled": False}, *plans])
    replies = [say(agent_on(simulator, "chat", Shop().tools)).text for _ in range(2)]
    assert replies == ["first", "second"]


def test_errors_and_usage():
    busy = {
        "match": {"sequenceIndex": 0},
        "response": {"error": {"status": 429, "message": "Busy"}},
    }
    simulator = Simulator.from_fixtures([busy, {"response": {"usage": {"promptTokens": 5}}}])
    assert post(CHAT, request(CHAT, [USER]), simulator)[0] == 429
    assert post(CHAT, request(CHAT, [USER]), simulator)[1]["usage"]["prompt_tokens"] == 5


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.yaml", b"\xef\xbb\xbf" + FILE.replace("\n", "\r\n").encode()),
        ("f.YML", FILE.encode("utf-16")),
        ("f.json", b"\xef\xbb\xbf" + json.dumps({"fixtures": FIXTURES}, indent="\t").encode()),
    ],
)
def test_every_notation_gives_the_same_fixtures(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert load_fixtures(tmp_path / name) == load_fixtures(tmp_path) == load_fixtures(FIXTURES)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("toolName", "toolname", "'order-status': match.toolname: unknown key"),
        ("order-status-failed", "order-status", "'order-status': name:"),
        ("where is", "'/(/'", "'order-status': match.userMessage: not a valid RE2"),
        ("args.order_id", "args.id", "'order-status': workflow.response.content:"),
        ("tool.look_up_order.result", "tool.other.result", "workflow.response.content:"),
        ("Pas de réponse.", "'{{user}}'", "'order-status-failed': response.content:"),
        ('#(role=="tool")', "#(role", "conditions\\[0\\].field"),
        ("priority: 20", "priority: 20\n  priority: 5", "line 3"),
    ],
)
def test_a_mistake_names_the_file_the_fixture_and_the_field(tmp_path, old, new, said):
    (tmp_path / "f.yaml").write_text(FILE.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=f"f.yaml.*{said}"):
        load_fixtures(tmp_path / "f.yaml")


def test_an_alias_bomb_is_refused(tmp_path):
    lines = ["a0: &a0 [x]", *(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 30}]" for n in range(9))]
    (tmp_path / "f.yaml").write_text("\n".join(lines))
    with pytest.raises(InputError, match="values"):
        load_fixtures(tmp_path / "f.yaml")


def test_a_pattern_that_backtracks_elsewhere_ends():
    simulator = Simulator.from_fixtures({"match": {"userMessage": "/^(a+)+$/"}, "response": {}})
    body = request(CHAT, [{"role": "user", "content": "a" * 50_000 + "!"}])
    assert post(CHAT, body, simulator)[0] == 404


def test_the_journal_is_capped_but_still_counts(monkeypatch):
    monkeypatch.setattr(journal, "MAX_ENTRIES", 3)
    simulator = Simulator.from_fixtures({"name": "any", "response": {}})
    for _ in range(5):
        post(CHAT, request(CHAT, [USER]), simulator)
    assert (len(simulator.journal), simulator.journal.dropped) == (3, 2)
    simulator.assert_fixture_matched("any", times=5)
