"""The real SDKs against the simulator, with their strict validation on."""

import subprocess
import sys

import anthropic
import openai
import pytest

from dispatchlab.sim import RandomFaults, Reply, Simulator, call, fault
from dispatchlab.sim.faults import KINDS
from support.apis import ADAPTERS, each_api, streamed_or_not
from support.wire import USER

CALLS = [call("f", {"items": [1], "note": "naïve ☃"}), call("g", {"n": 12})]
LINES = [
    "Hello.", "", Reply("Both.", CALLS, reasoning="Hmm."), Reply("No", finish_reason="content_filter"),
    *(fault(kind, CALLS) for kind in KINDS[3:] if kind != "cut_stream"),
]  # fmt: skip


def ask(simulator, api, stream=False, **options):
    connect = simulator.anthropic if api == "messages" else simulator.openai
    client = connect(_strict_response_validation=True, **options)
    response = ADAPTERS[api].create(client, [USER], "", model="m", stream=stream)
    body = ADAPTERS[api].assemble([e.to_dict() for e in response]) if stream else response.to_dict()
    return ADAPTERS[api].read(body)


@each_api
@streamed_or_not
def test_every_reply_is_valid_and_arrives_whole(api, stream):
    simulator = Simulator(LINES)
    replies = [ask(simulator, api, stream) for _ in LINES]
    assert (replies[0].text, replies[2].text) == ("Hello.", "Both.")
    assert [call.name for call in replies[2].calls] == ["f", "g"]
    assert replies[2].calls[1].arguments == '{"n": 12}'
    cut_off = [line for line, reply in zip(LINES, replies, strict=True) if reply.finish == "length"]
    assert cut_off == [fault("truncated", CALLS)]
    assert replies[3].finish == "content_filter"


def test_the_sdks_stream_helpers_rebuild_interleaved_calls():
    simulator = Simulator([fault("interleaved", Reply("Hi", CALLS, reasoning="Hmm."))] * 3)
    with simulator.openai().chat.completions.stream(model="m", messages=[USER]) as stream:
        calls = stream.get_final_completion().choices[0].message.tool_calls
    assert [c.function.arguments for c in calls] == [c.arguments for c in CALLS]
    with simulator.openai().responses.stream(model="m", input="Hi") as stream:
        assert stream.get_final_response().output[-1].arguments == '{"n": 12}'
    with simulator.anthropic().messages.stream(model="m", max_tokens=9, messages=[USER]) as stream:
        assert stream.get_final_message().content[2].input == {"items": [1], "note": "naïve ☃"}


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [("empty_arguments", ""), ("null_arguments", "null"), ("list_arguments", "[]"),
     ("double_encoded", '"{\\"a\\": [1]}"'), ("list_as_text", '{"a": "[1]"}'), ("broken_json", '{"a":')],
)  # fmt: skip
def test_slips(kind, arguments):
    assert (
        ask(Simulator([fault(kind, call("f", {"a": [1]}))]), "chat").calls[0].arguments == arguments
    )


@each_api
def test_the_sdk_retries_without_sleeping(api, monkeypatch):
    slept = []
    monkeypatch.setattr("time.sleep", slept.append)
    simulator = Simulator([fault("rate_limit", retry_after=30), fault("timeout"), "Done."])
    assert ask(simulator, api).text == "Done."
    assert (simulator.waits[0], len(simulator.waits), sum(slept)) == (30, 2, 0)


def test_errors_are_the_sdks_own():
    with pytest.raises(anthropic.APIStatusError, match="529"):
        ask(Simulator([fault("server_error", status=529)]), "messages", max_retries=0)
    with pytest.raises(openai.APITimeoutError):
        ask(Simulator([fault("timeout")]), "chat", max_retries=0)
    with pytest.raises(openai.BadRequestError, match="script ran out"):
        ask(Simulator([]), "chat")


def test_random_faults_follow_their_seed_and_spend_no_reply():
    def run(seed):
        faults = RandomFaults(["rate_limit", "server_error"], 0.4, seed)
        simulator = Simulator(list("abcdef"), faults=faults)
        assert [ask(simulator, "chat", max_retries=20).text for _ in range(6)] == list("abcdef")
        return [entry.status for entry in simulator.journal]

    assert run(1) == run(1) != run(2)


WORKFLOW = {
    "name": "status",
    "workflow": {
        "run": {"toolCalls": [{"name": "look_up_order", "arguments": {"order_id": "1042"}}]},
        "response": {"content": "It is {{tool.result}}."},
    },
}


def look_up_order(order_id: str) -> str:
    """Look an order up."""
    return f"{order_id} shipped"


@streamed_or_not
def test_anthropics_tool_runner_finishes(stream):
    runner = (
        Simulator.from_fixtures(WORKFLOW)
        .anthropic()
        .beta.messages.tool_runner(
            model="m",
            max_tokens=9,
            messages=[USER],
            tools=[anthropic.beta_tool(look_up_order)],
            stream=stream,
        )
    )
    assert runner.until_done().content[0].text == "It is 1042 shipped."


@streamed_or_not
def test_openais_tool_runner_finishes(stream):
    tool = {
        "type": "function",
        "name": "look_up_order",
        "parameters": {"type": "object"},
        "strict": False,
    }
    sdk = pytest.importorskip("openai.lib.responses_tool_runner")
    function = sdk.RegisteredFunction(tool, lambda arguments: look_up_order(**arguments))
    runner = sdk.ResponsesToolRunner(functions=[function])
    client = Simulator.from_fixtures(WORKFLOW).openai()
    response = runner.run(client, {"model": "m", "input": "Hi"}, stream=stream, max_steps=3)
    assert response.output_text == "It is 1042 shipped."


@pytest.mark.slow
@pytest.mark.parametrize("model", ["OpenAIResponsesModel", "OpenAIChatCompletionsModel"])
def test_the_openai_agents_sdk_finishes(model):
    import agents

    agents.set_tracing_disabled(True)
    client = Simulator.from_fixtures(WORKFLOW).async_openai()
    tools = [agents.function_tool(look_up_order)]
    agent = agents.Agent("support", model=getattr(agents, model)("m", client), tools=tools)
    assert agents.Runner.run_sync(agent, "Hi").final_output == "It is 1042 shipped."


def test_the_plugin_serves_any_project_and_loads_no_sdk(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import sys\n"
        "def test_nothing_is_loaded():\n"
        "    assert 'dispatchlab.pytest_plugin' in sys.modules\n"
        "    assert not {'openai', 'anthropic', 'dispatchlab.checking'} & set(sys.modules)\n"
        "def test_client(simulator, simulated_openai):\n"
        "    simulator.use_script(['Hi'])\n"
        "    assert simulated_openai.responses.create(model='m', input='x').output_text == 'Hi'\n"
    )
    run = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True)
    assert b"2 passed" in run.stdout
