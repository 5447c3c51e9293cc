"""`dispatchlab eval` with a user's own files."""

import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest

from dispatchlab.evals import Run
from support.commands import COMMAND, dispatchlab

MINE = """\
import asyncio, os, signal, sqlite3, sys, threading
from dispatchlab.evals import World

database = sqlite3.connect(":memory:")

def world():
    (one,) = database.execute("select 1").fetchone() if "--timeout" not in sys.argv else [1]
    return World({"ping": lambda: "pong"}, state=lambda: {"n": one})

def bot(messages, tools):
    assert "dispatchlab.shop" not in sys.modules
    return database.execute("select ?", [messages[-1]["content"]]).fetchone()[0]

def stuck(messages, tools):
    while messages[-1]["content"] == "b" and not os.path.exists("go"):
        print("stuck", flush=True)
        try:
            threading.Event().wait()
        except BaseException:
            pass
    return "Hi"

async def stuck_in_a_pool(messages, tools):
    return await asyncio.to_thread(stuck, messages, tools)

def judge(question, messages):
    return messages[-1]["content"] != "b", "<&\\x1b"

def broken():
    return {}["key"]

def not_json():
    return World([], state=object)

made = world()
same = lambda: made
hangs = threading.Event().wait
"""
CASES = [{"name": name, "turns": [{"user": name}], "state": {"n": 1}} for name in "abc"]
EVAL = ("eval", "c.json", "--world", "mine.py:world")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "exits.py").write_text("raise SystemExit(0)")
    (tmp_path / "c.json").write_text(json.dumps(CASES))
    asking = [case | {"turns": [case["turns"][0] | {"judge": "Good?"}]} for case in CASES]
    (tmp_path / "asking.json").write_text(json.dumps(asking))
    return tmp_path


def saved(folder):
    return json.loads((folder / "eval.json").read_text())


def test_the_verdict_is_in_the_json_and_the_junit_file(folder):
    dispatchlab(*EVAL, "--bot", "mine.py:bot", cwd=folder)
    assert (saved(folder)["verdict"], saved(folder)["blockers"]) == ("ship", [])
    options = (
        "--bot",
        "mine.py:bot",
        "--judge",
        "mine.py:judge",
        "--trials",
        2,
        "--junit",
        "ci/r.xml",
    )
    dispatchlab("eval", "asking.json", *EVAL[2:], *options, status=1, cwd=folder)
    assert saved(folder)["verdict"] == "blocked"
    assert saved(folder)["blockers"][0].startswith("The pass rate is 66.7%")
    tests = ElementTree.parse(folder / "ci/r.xml").iterfind("testsuite/testcase")
    assert {t.get("name"): [c.tag for c in t] for t in tests} == {
        "a": [],
        "b": ["failure"],
        "c": [],
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--world", "mine.py:broken"], "mine.py:broken cannot make a world (line 30): KeyError"),
        (["--world", "mine.py:not_json"], "its state cannot be read as JSON"),
        (["--world", "mine.py:made"], "is a World"), (["--world", "mine.py:same"], "same World twice"),
        (["--world", "mine.py:word"], "Did you mean 'world'"), (["--world", "exits.py:w"], "exits.py (line 1): it calls sys.exit"),
        (["--bot", "exits.py:b"], "sys.exit"), (["--judge", "mine.py:world"], "must take a question"),
        (["--judge-url", "http://127.0.0.1:9/v1"], "--judge-model"), (["--junit", "mine.py"], "must differ"),
        (["--bot", "mine.py:world"], "must take the messages"), (["--world", "mine.py:hangs", "--timeout", "1"], "in time"),
        (["--html", "."], "cannot be written"), (["--timeout", "0"], "more than 0"),
    ],
)  # fmt: skip
def test_bad_input_is_refused_before_any_trial(folder, options, cause):
    assert cause in dispatchlab(*EVAL, "--bot", "mine.py:bot", *options, status=2, cwd=folder)
    assert not (folder / "eval.json").exists()


@pytest.mark.parametrize("bot", ["stuck", "stuck_in_a_pool"])
def test_a_bot_that_nothing_can_stop_does_not_hold_the_run(folder, bot):
    said = dispatchlab(*EVAL, "--bot", f"mine.py:{bot}", "--timeout", 1, status=1, cwd=folder, timeout=60)  # fmt: skip
    assert "2 of 3 trials passed" in said
    assert "deadline of 1 second" in said


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_finished_trials_and_does_not_blame_the_rest(folder, number):
    options = (*EVAL, "--bot", "mine.py:stuck")
    with subprocess.Popen([*COMMAND, *options], cwd=folder, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"stuck\n"
        process.send_signal(number)
        assert process.wait(60) == 130
    assert Run.load(folder / "eval.json").outcomes() == {"a": [True], "b": [], "c": []}
    assert saved(folder)["blockers"] == ["Only 1 of 3 trials has run."]
    (folder / "go").touch()
    assert "the judge" in dispatchlab(*options, "--resume", "--judge", "mine.py:judge", status=2, cwd=folder)  # fmt: skip
    assert "3 of 3" in dispatchlab(*options, "--resume", cwd=folder)


def test_a_server_gets_only_its_own_key_and_nothing_about_an_openai_account(folder):
    seen = set()

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            seen.update(
                (self.server.server_port, v) for v in self.headers.values() if "secret" in v
            )
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(
                b'{"choices": [{"message": {"content": "Yes."}, "finish_reason": "stop"}]}'
            )

    names = ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY")
    secrets = dict.fromkeys(names, "secret") | {"DISPATCHLAB_API_KEY": "bots-secret"}
    secrets["OPENAI_CUSTOM_HEADERS"] = "X-Team: secret\nAuthorization: secret"
    with HTTPServer(("127.0.0.1", 0), Model) as bots, HTTPServer(("127.0.0.1", 0), Model) as judges:
        options = ["eval", "asking.json", *EVAL[2:], "--model", "m", "--judge-model", "m"]
        for flag, server in (("--url", bots), ("--judge-url", judges)):
            threading.Thread(target=server.serve_forever, daemon=True).start()
            options += [flag, f"http://127.0.0.1:{server.server_port}/v1"]
        dispatchlab(*options, cwd=folder, env=os.environ | secrets)
        bots.shutdown()
        judges.shutdown()
    assert seen == {(bots.server_port, "Bearer bots-secret")}
