"""`tool_choice`, stored responses, and the requests that ask for no reply."""

import anthropic
import openai
import pytest

from dispatchlab.sim import Reply, Simulator, call, fault
from support.apis import ADAPTERS, each_api
from support.wire import USER

BOTH = Reply("One moment.", [call("f"), call("g")])
CHOICES = {
    "none": {"chat": "none", "responses": "none", "messages": {"type": "none"}},
    "any": {"chat": "required", "responses": "required", "messages": {"type": "any"}},
    "g": {"chat": {"type": "function", "function": {"name": "g"}}, "responses": {"type": "function", "name": "g"}, "messages": {"type": "tool", "name": "g"}},
}  # fmt: skip


def called(api, line, **options):
    simulator, adapter = Simulator([line]), ADAPTERS[api]
    client = simulator.anthropic() if api == "messages" else simulator.openai()
    tools = [adapter.define({"name": name, "parameters": {"type": "object"}}) for name in "fg"]
    body = adapter.create(client, [USER], "", model="m", tools=tools, **options).to_dict()
    return [asked.name for asked in adapter.read(body).calls]


@each_api
@pytest.mark.parametrize(("choice", "names"), [("none", []), ("any", ["f", "g"]), ("g", ["g"])])
def test_only_the_calls_that_the_choice_allows_come_back(api, choice, names):
    assert called(api, BOTH, tool_choice=CHOICES[choice][api]) == names


@each_api
@pytest.mark.parametrize(("choice", "line"), [("none", call("f")), ("any", "Hi"), ("g", call("f"))])
def test_a_reply_that_no_model_could_give_is_an_error(api, choice, line):
    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError), match="tool_choice"):
        called(api, line, tool_choice=CHOICES[choice][api])


def test_other_limits_on_calls_hold_but_a_fault_may_break_them():
    assert called("chat", BOTH, parallel_tool_calls=False) == ["f"]
    one = {"type": "auto", "disable_parallel_tool_use": True}
    assert called("messages", BOTH, tool_choice=one) == ["f"]
    some = {"type": "allowed_tools", "mode": "auto", "tools": [{"type": "function", "name": "g"}]}
    assert called("responses", BOTH, tool_choice=some) == ["g"]
    assert called("chat", fault("stop_with_calls", BOTH), tool_choice="none") == ["f", "g"]


def test_only_a_stored_response_can_be_continued():
    simulator = Simulator(lambda request: "Hi")
    create = simulator.openai().responses.create
    stored = create(model="m", input="Hi")
    unstored = create(model="m", input="Hi", previous_response_id=stored.id, store=False)
    with pytest.raises(openai.BadRequestError, match="store=False"):
        create(model="m", input="Hi", previous_response_id=unstored.id)
    assert simulator.journal[-1].rule == "R13"


def test_models_are_listed_to_both_sdks_in_process_and_over_http():
    simulator = Simulator()
    with simulator.serve() as url:
        served = openai.OpenAI(base_url=f"{url}/v1", api_key="none")
        for client in (served, simulator.openai(), simulator.anthropic()):
            assert [model.id for model in client.models.list()] == ["simulated"]
            assert client.models.retrieve("org/any").id == "org/any"
    assert len(simulator.journal) == 0


def test_counting_tokens_uses_no_reply_and_follows_the_rules():
    simulator = Simulator()
    count = simulator.anthropic().messages.count_tokens
    short, long = (count(model="m", messages=[USER] * n).input_tokens for n in (1, 9))
    assert (0 < short < long, len(simulator.journal)) == (True, 0)
    with pytest.raises(anthropic.BadRequestError, match="empty"):
        count(model="m", messages=[{"role": "user", "content": ""}])
