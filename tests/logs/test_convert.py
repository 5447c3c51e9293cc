"""From a log to a replay and to draft cases, and what a replay may ignore."""

import asyncio
import json
import re

import openai
import pytest

from dispatchlab.agent import run_loop
from dispatchlab.documents import read_document
from dispatchlab.evals import World, load_cases
from dispatchlab.sim import Recorder, Replay, Simulator, call
from support.apis import agent_on, each_api, say, streamed_or_not
from support.commands import dispatchlab
from support.wire import CHAT, USER, answers, asks

AWKWARD = 'no: 007 # "x" \\ \u2028 \x85 \x7f naïve 🙂\n- y'
LOG = [
    {"role": "system", "content": "Be brief."}, USER,
    *asks(CHAT, "a:1", "b"), *answers(CHAT, "b", "a:1", content='{"n": 1, "email": "kim@example.com"}'),
    {"role": "assistant", "content": f"Sent to kim@example.com. {AWKWARD}"},
    {"role": "user", "content": AWKWARD}, *asks(CHAT, "b"),
]  # fmt: skip


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    (folder / "log.json").write_text(json.dumps(LOG))
    options = ("--replay", "r.json", "--cases", "c.yaml", "--redact", "email")
    dispatchlab("convert", "log.json", *options, cwd=folder)
    return folder


@each_api
@streamed_or_not
def test_an_agent_on_any_api_is_held_to_the_log(converted, api, stream):
    def agent_for(replay, n):
        tools = {"f": lambda: {"email": "other@example.com", "n": n}}
        return agent_on(replay, api, tools, stream=stream, system="Be brief.")

    agent = agent_for(replay := Replay(converted / "r.json"), 1)
    assert say(agent, USER["content"]).text.startswith("Sent to [REDACTED].")
    with pytest.raises(AssertionError, match="Only 2 of 4"):
        replay.assert_finished()
    say(agent, AWKWARD)
    replay.assert_finished()

    with pytest.raises(Exception, match="diverged"):
        say(agent_for(replay := Replay(converted / "r.json"), 2), USER["content"])
    with pytest.raises(AssertionError, match=r"request 2: .*result\.n was 1, and is now 2"):
        replay.assert_finished()


def test_the_drafts_load_and_keep_the_users_words(converted):
    (case,) = load_cases(converted / "c.yaml", world=lambda: World({"f": lambda: 1}))
    assert [turn.user for turn in case.turns] == [USER["content"], AWKWARD]
    assert [[call.tool for call in turn.calls] for turn in case.turns] == [["f"], ["f"]]
    assert not any("kim@" in (converted / name).read_text("utf-8") for name in ("c.yaml", "r.json"))


def test_nothing_is_overwritten_and_a_replay_is_of_one_conversation(tmp_path):
    (tmp_path / "log.jsonl").write_text(f"{json.dumps(LOG)}\n" * 2)
    convert = ("convert", "log.jsonl", "--cases", "c.json")
    assert "--conversation" in dispatchlab(*convert, "--replay", "r.json", status=2, cwd=tmp_path)
    dispatchlab(*convert, cwd=tmp_path)
    assert "exists" in dispatchlab(*convert, "--conversation", 2, status=2, cwd=tmp_path)
    assert [case["name"] for case in read_document(tmp_path / "c.json")] == ["log-1", "log-2"]


def converse(client, prompt="Today: 2026-03-03 09:14. Be brief.", at=1, status="sent"):
    messages = [{"role": "system", "content": prompt}, USER]
    return run_loop(client, messages, {"f": lambda: {"status": status, "meta": {"at": at}}})


@pytest.mark.parametrize(
    ("ignore", "change"),
    [
        ("at", {"at": 2}),
        (["messages[3].content.meta"], {"at": 2}),
        (["today"], {"prompt": "Today: 2027-01-01 10:00. Be brief."}),
        ([re.compile(r"\d{4}-\d\d-\d\d")], {"prompt": "Today: 2027-01-01 09:14. Be brief."}),
        (["system"], {"prompt": "Another."}),
    ],
)
def test_a_replay_ignores_what_is_named_and_nothing_else(ignore, change):
    recorder = Recorder(Simulator([call("f"), "Done."]))
    converse(Simulator().openai(http_client=recorder.http_client()))
    assert converse(Replay(recorder.to_dict(), ignore=ignore).openai(), **change) == "Done."
    for options, more in (({}, {}), ({"ignore": ignore}, {"status": "lost"})):
        with pytest.raises(openai.BadRequestError, match="diverged"):
            converse(Replay(recorder.to_dict(), **options).openai(), **change, **more)


def test_what_a_framework_changes_on_the_way_to_the_model_is_no_difference(tmp_path):
    pydantic_ai = pytest.importorskip("pydantic_ai")
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    def find(visit: int):
        if visit == 2:
            raise pydantic_ai.ModelRetry("No such visit.")

    def run(provider):
        model = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=provider.async_openai()))
        options = {"system_prompt": "Be kind.", "instructions": "Be brief.", "retries": 9}
        return asyncio.run(
            pydantic_ai.Agent(model, tools=[find], output_type=int, **options).run("Hi")
        )

    calls = [
        call("find", arguments) for arguments in ({"visit": 1}, {"visit": 2}, {"visit": "x"}, "{")
    ]
    logged = run(Simulator([calls, call("final_result", {"response": 7})]))
    (tmp_path / "log.json").write_bytes(logged.all_messages_json())
    dispatchlab("convert", "log.json", "--replay", "r.json", "--cases", "c.json", cwd=tmp_path)
    replay = Replay(tmp_path / "r.json")
    assert run(replay).output == 7
    replay.assert_finished()
    assert "final_result" not in (tmp_path / "c.json").read_text()


def test_a_field_in_pythons_notation_is_redacted_and_a_misspelt_one_is_refused(tmp_path):
    log = [USER, *asks(CHAT, "a"), *answers(CHAT, "a", content="{'phone': '555-0100'}")]
    (tmp_path / "log.json").write_text(json.dumps(log))
    convert = ("convert", "log.json", "--replay", "r.json", "--redact")
    assert "no field 'fone'" in dispatchlab(*convert, "fone", status=2, cwd=tmp_path)
    dispatchlab(*convert, "phone", cwd=tmp_path)
    assert "555" not in (tmp_path / "r.json").read_text()
