"""Logs as other people's tools write them.

The files in vercel/ were written by the Vercel AI SDK 6.0, with its mock model.
"""

import asyncio
import gzip
import json
from pathlib import Path

import pytest

from dispatchlab.errors import InputError
from dispatchlab.sim import Simulator, call
from dispatchlab.sim.saved import read_transcripts
from dispatchlab.transcript import Transcript
from dispatchlab.widgets.diagram import arrows, where_it_broke
from dispatchlab.widgets.stepper import Stepper
from support.commands import dispatchlab
from support.wire import CHAT, MESSAGES, RESPONSES, USER, answers, asks, request

VERCEL = Path(__file__).with_name("vercel")
SAID = {"role": "assistant", "content": "Done."}
WHOLE = [USER, *asks(CHAT, "a"), *answers(CHAT, "a"), SAID]
BROKEN = [USER, *asks(CHAT, "a", "b"), *answers(CHAT, "a"), SAID]


def read(tmp_path, *records, name="log.jsonl"):
    (tmp_path / name).write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return [transcript for _, transcript in read_transcripts(tmp_path / name)]


def texts(transcript, kind):
    return [step.text for step in transcript.steps if step.kind == kind]


def shape(transcripts):
    """For each conversation, how many calls, results and broken rules it has."""
    return [[len(texts(t, kind)) for kind in ("call", "return", "rejected")] for t in transcripts]


@pytest.mark.parametrize("name", ["model.json", "ui.json", "approval.json", "spans.jsonl"])
def test_what_the_vercel_sdk_writes(name):
    ((_, transcript),) = read_transcripts(VERCEL / name)
    assert shape([transcript]) == [[2, 2, 0]]
    assert texts(transcript, "return")[0] == '{"status": "booked"}'
    assert texts(transcript, "text") == ["Looking.", "V-17 is booked."]


def test_a_vercel_call_with_no_result_is_found_unless_the_log_ends_on_it(tmp_path):
    history = json.loads((VERCEL / "model.json").read_text())
    del history[2]["content"][1]
    assert shape(read(tmp_path, history, history[:3])) == [[2, 1, 1], [2, 1, 0]]


@pytest.fixture(scope="module")
def pydantic_run():
    """The messages and the spans of two turns of a real pydantic-ai agent."""
    pydantic_ai = pytest.importorskip("pydantic_ai")
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    def find(visit: int):
        return {"status": "booked"}

    script = [[call("find", {"visit": 17}), call("find", {"visit": "x"})], "Booked.", "Bye."]
    provider = OpenAIProvider(openai_client=Simulator(script).async_openai())
    exporter, tracing = InMemorySpanExporter(), TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(exporter))
    agent = pydantic_ai.Agent(OpenAIChatModel("m", provider=provider), instructions="Be brief.", tools=[find])  # fmt: skip
    agent.instrument = pydantic_ai.InstrumentationSettings(tracer_provider=tracing)
    first = asyncio.run(agent.run("Is 17 booked?"))
    second = asyncio.run(agent.run("Thanks.", message_history=first.all_messages()))
    return second.all_messages_json().decode(), [s.to_json() for s in exporter.get_finished_spans()]


def as_otlp(spans):
    def typed(value):
        return {"stringValue": value} if isinstance(value, str) else {"intValue": "1"}

    attributes = [json.loads(span)["attributes"] for span in spans]
    listed = [{"attributes": [{"key": k, "value": typed(v)} for k, v in a.items()]} for a in attributes]  # fmt: skip
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]})


@pytest.mark.parametrize("form", ["messages", "console", "otlp"])
def test_what_pydantic_ai_writes(tmp_path, pydantic_run, form):
    messages, spans = pydantic_run
    text = {"messages": messages, "console": "\n".join(spans), "otlp": as_otlp(spans)}[form]
    (tmp_path / "log.json").write_text(text)
    ((_, transcript),) = read_transcripts(tmp_path / "log.json")
    assert shape([transcript]) == [[2, 2, 0]]
    assert texts(transcript, "system") == ["Be brief."]
    assert texts(transcript, "user") == ["Is 17 booked?", "Thanks."]


def span(asked, answered=()):
    pairs = {"gen_ai.input.messages": asked, "gen_ai.output.messages": answered}
    return {"name": "chat", "attributes": {key: json.dumps(value) for key, value in pairs.items()}}


def parts(role, *listed):
    return {"role": role, "parts": list(listed)}


HELLO = parts("user", {"type": "text", "content": "Hello."})
ASKS = parts("assistant", {"type": "tool_call", "id": "a", "name": "crm.find"})
RESULT = parts("tool", {"type": "tool_call_response", "id": "a", "response": None})
NO_IDS = [parts("model", {"type": "tool_call", "name": "f"}), parts("user", {"type": "tool_call_response", "response": 1})]  # fmt: skip
NUMBERED = {
    "gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Hello.",
    "gen_ai.prompt.1.role": "assistant", "gen_ai.prompt.1.tool_calls.0.id": "a",
    "gen_ai.prompt.1.tool_calls.0.name": "f", "gen_ai.prompt.2.role": "tool",
    "gen_ai.prompt.2.tool_call_id": "a", "gen_ai.completion.0.content": "Done.",
}  # fmt: skip


@pytest.mark.parametrize(
    ("spans", "wanted"),
    [
        ([span([HELLO], [ASKS])], [[1, 0, 0]]),
        ([span([HELLO], [ASKS]), span([HELLO, ASKS])], [[1, 0, 0], [1, 0, 1]]),
        ([span([HELLO, ASKS, RESULT], [ASKS]), span([HELLO], [ASKS])], [[2, 1, 0]]),
        ([span([HELLO, ASKS]), span([HELLO, ASKS, RESULT])], [[1, 0, 1], [1, 1, 0]]),
        ([span([RESULT], [ASKS]), span([HELLO, RESULT])], [[1, 1, 0], [0, 1, 1]]),
        ([span([HELLO, ASKS, RESULT, RESULT])], [[1, 2, 1]]),
        ([span([HELLO, *NO_IDS])], [[1, 1, 0]]),
        ([{"attributes": NUMBERED}], [[1, 1, 0]]),
    ],
    ids=["a reply's call is not yet due", "a request's is", "out of order", "failed and then mended",
         "history at the provider", "two results", "no ids", "numbered attributes"],
)  # fmt: skip
def test_spans(tmp_path, spans, wanted):
    assert shape(read(tmp_path, *spans)) == wanted


def test_a_stored_conversation_may_end_on_a_call_and_a_request_may_not(tmp_path):
    for path in (CHAT, RESPONSES, MESSAGES):
        history = [USER, *asks(path, "a", "b")]
        found = shape(read(tmp_path, {"messages": history}, request(path, history)))
        assert [bool(broken) for _, _, broken in found] == [False, True]
        assert shape(read(tmp_path, [*history, *answers(path, "a")])) == [[2, 1, 1]]


def test_lines_may_be_messages_or_exchanges_and_a_list_may_hold_conversations(tmp_path):
    assert shape(read(tmp_path, *WHOLE)) == [[1, 1, 0]]
    exchange = {"request": request(CHAT, [USER]), "response": {"choices": [{"message": WHOLE[1]}]}}
    assert shape(read(tmp_path, exchange, {"body": request(CHAT, BROKEN)})) == [
        [1, 0, 0],
        [2, 1, 1],
    ]
    assert shape(read(tmp_path, [WHOLE, {"input": BROKEN}], name="a.json")) == [
        [1, 1, 0],
        [2, 1, 1],
    ]


def test_a_file_as_windows_or_gzip_saves_it(tmp_path):
    text = f"{json.dumps(WHOLE)}\r\n\r\n{json.dumps(BROKEN)}"
    (tmp_path / "a.jsonl").write_bytes(text.encode("utf-16"))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    for name in ("a.jsonl", "a.jsonl.gz"):
        said = dispatchlab("view", name, "--html", "a.html", status=1, cwd=tmp_path)
        assert "Conversation 2 (line 3): C1" in said
    dispatchlab("view", name, "--html", "a.html", "--conversation", 1, cwd=tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (f'{json.dumps(WHOLE)}\n[{{"role": "us', "line 2"),
        (f'{json.dumps(WHOLE)}\n{{"level": "info"}}', "line 2: this is not"),
        ('[{"type": "human", "data": {"content": "Hi"}}]', "none of the formats"),
        ('[{"role": "user", "parts": [{"text": "Hi"}]}]', "none of the formats"),
        ('[{"role": "user", "content": [{"text": "Hi"}]}]', "Bedrock"),
        ('[{"kind": "request", "parts": [{"part_kind": "tool-return"}]}]', "message 1 .* 'tool_call_id'"),
        ('{"attributes": {"gen_ai.request.model": "m"}}', "capture of message content"),
        ('{"spanId": "7f", "attributes": {"gen_ai.input.messages": "[{"}}', "span 7f: .* cut"),
    ],
)  # fmt: skip
def test_what_cannot_be_read_gets_no_verdict(tmp_path, text, cause):
    (tmp_path / "log.jsonl").write_text(text)
    with pytest.raises(InputError, match=rf"log\.jsonl.*{cause}"):
        read_transcripts(tmp_path / "log.jsonl")


@pytest.mark.parametrize("path", [CHAT, RESPONSES, MESSAGES])
def test_the_page_opens_at_the_broken_call_and_shows_the_logs_own_json(tmp_path, path):
    history = [USER, *asks(path, "b"), *answers(path, "b"), *asks(path, "a", "b"), *answers(path, "a"), SAID, USER]  # fmt: skip
    (transcript,) = read(tmp_path, request(path, history))
    drawn = arrows(transcript.steps)
    calls = [arrow.number for arrow in drawn if arrow.step.kind == "call"]
    assert where_it_broke(drawn) == calls[2]
    for step in transcript.steps:
        shown = [*step.new_messages, *([step.data] if isinstance(step.data, dict) else step.data or ())]  # fmt: skip
        assert all(item in history for item in shown)


def test_json_is_called_exact_only_if_it_was_sent_and_is_all_there():
    def headings(text):
        with Transcript().recording() as transcript:
            Simulator([text]).anthropic().messages.create(model="m", max_tokens=9, messages=[USER])  # fmt: skip
        frames = [Stepper(transcript).frame(number) for number in (1, 2, 3)]
        return ["exact JSON" in frame for frame in frames]

    assert headings("Hi") == [False, True, True]
    assert headings("long" * 9999) == [False, True, False]
