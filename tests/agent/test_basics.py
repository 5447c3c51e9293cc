import json
from dataclasses import dataclass
from datetime import date, datetime

import pytest

from dispatchlab import agent
from dispatchlab.shop import Shop
from dispatchlab.sim import Reply, Simulator, call
from support.wire import CHAT, USER, answers, asks


def result_of(tool, arguments="{}"):
    return json.loads(agent.execute(agent.ToolCall("c", "t", arguments), {"t": tool}).content)


@pytest.mark.parametrize(
    "arguments",
    ["null", "[]", '"{}"', '{"a":', '{"items": "[1]"}', '{"items": [NaN]}', "[" * 99_999],
)
def test_a_bad_call_runs_nothing(arguments):
    def tool(items: list[float]):
        raise AssertionError

    assert result_of(tool, arguments)["error_type"] == "invalid_call"


def test_values_are_built_and_written():
    @dataclass
    class Row:
        at: datetime

    def tool(day: date, limit: int = 5):
        return [Row(datetime(day.year, 1, limit))]

    assert result_of(tool, '{"day": "2026-03-03", "limit": null}') == [
        {"at": "2026-01-05T00:00:00"}
    ]


@pytest.mark.parametrize(
    "error", [RuntimeError(), ValueError("hunter2"), PermissionError("hunter2")]
)
def test_an_exception_gives_a_message_without_its_text(error):
    def tool():
        raise error

    assert result_of(tool)["message"]
    assert "hunter2" not in str(result_of(tool))


def test_schemas():
    def find(query: str, json: list[int] = [], *rest):  # noqa: B006
        """Find things.

        Args:
            query: What: to find.
        """

    schema = agent.tool_schema(find)
    assert schema["description"] == "Find things."
    assert schema["parameters"]["required"] == ["query"]
    assert schema["parameters"]["properties"]["query"] == {
        "description": "What: to find.",
        "type": "string",
    }
    tool = {**schema, "strict": True, "parameters": agent.strict_schema(schema["parameters"])}
    tools = [{"type": "function", "function": tool}]
    assert (
        Simulator(["Ok"])
        .openai()
        .chat.completions.create(model="m", messages=[USER], tools=tools)
        .choices
    )
    with pytest.raises(ValueError, match="free-form"):
        agent.strict_schema({"type": ["object", "null"], "additionalProperties": {}})


def test_the_loop_survives_a_name_that_the_api_would_not_take_back():
    simulator = Simulator([call("shop.find"), "Sorry."])
    assert agent.run_loop(simulator.openai(), [USER], Shop().tools) == "Sorry."


def test_the_loop_never_runs_a_truncated_call():
    shop, history = Shop(), [USER]
    # The arguments are whole, so nothing but the finish reason keeps this call from running.
    cancel = call("cancel_order", {"order_id": "1043"})
    simulator = Simulator([Reply(calls=[cancel], finish_reason="length")])
    with pytest.raises(agent.TruncatedReply):
        agent.run_loop(simulator.openai(), history, shop.tools)
    assert (shop.attempts, history) == ([], [USER])


def test_trimming_never_leaves_a_result_alone():
    assert agent.trim_history([USER, *asks(CHAT, "a"), *answers(CHAT, "a")], 1) == []
