import json

import anthropic
import openai
import pytest

from dispatchlab.agent import run_loop
from dispatchlab.errors import InputError
from dispatchlab.sim import Recorder, Replay, Simulator, call, fault
from dispatchlab.sim.http_libraries import library_for
from support.apis import agent_on, each_api, say, streamed_or_not
from support.wire import USER

KEY, EMAIL = "sk-very-secret-key", "someone@example.com"
SCRIPT = [fault("rate_limit"), call("mail", {"email": EMAIL}), f"I wrote to {EMAIL}, with {KEY}."]


def tools(status="sent"):
    def mail(email: str):
        return {"status": status, "to": {"email": email}, "seen": {email: 1}}

    return {"mail": mail}


@each_api
@streamed_or_not
def test_record_redact_and_replay(api, stream, tmp_path):
    library = library_for("anthropic" if api == "messages" else "openai")
    recorder = Recorder(library.MockTransport(Simulator(SCRIPT).respond), redact=["email"])
    agent = agent_on(Simulator(), api, tools(), stream=stream)
    agent.client = agent.client.with_options(api_key=KEY, http_client=recorder.async_http_client())
    assert EMAIL in say(agent, f"Write to {EMAIL}").text
    recorder.save(tmp_path / "r.json")
    saved = (tmp_path / "r.json").read_text()
    assert not any(piece in saved for piece in ("someone", "example.", "very-s", "secret"))

    replay = Replay(tmp_path / "r.json")
    outcome = say(agent_on(replay, api, tools(), stream=stream), f"Write to {EMAIL}")
    assert outcome.text == "I wrote to [REDACTED], with [REDACTED]."
    replay.assert_finished()

    replay = Replay(tmp_path / "r.json")
    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError)):
        say(agent_on(replay, api, tools("lost"), stream=stream), f"Write to {EMAIL}")
    with pytest.raises(AssertionError, match=r'request 3: .*status was "sent", and is now "lost"'):
        replay.assert_finished()


def test_a_replay_that_stops_early_is_not_finished():
    recorder = Recorder(Simulator(["Hi"]))
    run_loop(Simulator().openai(http_client=recorder.http_client()), [USER], {})
    with pytest.raises(AssertionError, match="0 of 1"):
        Replay(recorder.to_dict()).assert_finished()


def test_another_file_is_not_a_recording(tmp_path):
    (tmp_path / "r.json").write_text(json.dumps({"exchanges": []}))
    with pytest.raises(InputError, match="format"):
        Replay(tmp_path / "r.json")
