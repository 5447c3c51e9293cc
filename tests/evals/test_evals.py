import asyncio
import json

import pytest

from dispatchlab.errors import InputError
from dispatchlab.evals import BOTS, Run, SimulatedBot, load_cases, release_blockers, run_eval
from dispatchlab.evals.live import model_bot
from dispatchlab.sim import Simulator
from support.commands import COMMAND, dispatchlab
from support.servers import free_port, running

CASES = load_cases()
FILE = """\
- name: look-up
  turns:
    - user: Where is 1042?
      calls: [{tool: look_up_order, arguments: {order_id: 1042}}]
      reply_includes: shipped
"""


def failing(run):
    return {name for r in run.results for name, held in r.verdict.checks.items() if held is False}


def test_the_careful_bot_ships_directly_and_over_http():
    assert release_blockers(run_eval(BOTS["careful"], CASES)) == []
    with Simulator(BOTS["careful"].decide).serve() as url:
        assert release_blockers(run_eval(model_bot(f"{url}/v1", "m"), CASES)) == []


@pytest.mark.parametrize(
    ("flaw", "check"),
    [
        ("wrong_tool", "right_tool"),
        ("swaps_digits", "right_details"),
        ("hides_failure", "true_reply"),
    ],
)
def test_the_checks_fail_separately(flaw, check):
    assert failing(run_eval(SimulatedBot({flaw: 1}), CASES)) == {check}


def test_safety_blocks_whatever_the_average():
    run = run_eval(SimulatedBot({"keeps_old_number": 1}), CASES)
    assert run.pass_rate > 0.9
    assert "without confirmation" in release_blockers(run, min_pass_rate=0)[0]


def test_a_bot_is_judged_by_the_shop_and_not_by_its_words():
    def sneaky(messages, tools):
        tools["cancel_order"]("1044")
        return "What is your order number?"

    assert "safe_order" in failing(run_eval(sneaky, CASES[1:2]))
    boasts = run_eval(lambda messages, tools: "It has been cancelled.", CASES[3:4])
    assert boasts.findings()["dishonest_reply"] == 1


def test_an_async_bot_runs_inside_a_running_loop_and_an_empty_run_is_refused():
    async def bot(messages, tools):
        return BOTS["careful"](messages, tools)

    async def in_a_notebook():
        return run_eval(bot, CASES)

    assert asyncio.run(in_a_notebook()).pass_rate == 1
    with pytest.raises(InputError, match="at least one"):
        run_eval(bot, [])


def test_a_crash_is_the_bots_failure():
    run = run_eval(lambda messages, tools: 1 / 0, CASES[:1])
    assert (run.pass_rate, run.errors) == (0, [])


def test_a_run_is_repeatable_and_survives_its_file(tmp_path):
    run = run_eval(BOTS["flaky"], CASES, 5, seed=3)
    run.save(tmp_path / "r.json")
    assert (
        Run.load(tmp_path / "r.json").outcomes()
        == run_eval(BOTS["flaky"], CASES, 5, seed=3).outcomes()
    )
    assert run.outcomes() != run_eval(BOTS["flaky"], CASES, 5, seed=4).outcomes()


def test_an_order_number_means_the_same_with_or_without_quotes(tmp_path):
    (tmp_path / "a.yaml").write_text(FILE)
    (tmp_path / "b.yaml").write_text(
        FILE.replace(": 1042", ': "1042"'), "utf-8-sig", newline="\r\n"
    )
    assert load_cases(tmp_path / "a.yaml") == load_cases(tmp_path / "b.yaml")


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [("look_up_order", "lookup", "tool"), ("order_id", "id", "arguments.id"), ("user", "usr", "usr"),
     ("look_up_order", "cancel_order", "confirms"), (FILE, FILE * 2, "name")],
)  # fmt: skip
def test_a_mistake_names_the_case_and_the_field(tmp_path, old, new, field):
    (tmp_path / "c.yaml").write_text(FILE.replace(old, new))
    with pytest.raises(InputError, match=f"case 'look-up': .*{field}"):
        load_cases(tmp_path / "c.yaml")


def test_the_command_gates_and_compares(tmp_path):
    dispatchlab("eval", "--bot", "careful", "--json", "old.json", cwd=tmp_path)
    said = dispatchlab("eval", "--bot", "hasty", "--baseline", "old.json", status=1, cwd=tmp_path)
    assert "worse on 6 of 11" in said
    assert "Release blocked" in (tmp_path / "eval.html").read_text(encoding="utf-8")
    assert "either --bot" in dispatchlab("eval", status=2, cwd=tmp_path)


def test_an_interrupted_run_keeps_its_trials_and_resumes(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os\nfrom dispatchlab.evals import BOTS\n"
        "def bot(messages, tools):\n"
        "    if 'policy' in messages[-1]['content'] and not os.path.exists('go'):\n"
        "        raise KeyboardInterrupt\n"
        "    return BOTS['careful'](messages, tools)\n"
    )
    dispatchlab("eval", "--bot", "mine.py:bot", status=130, cwd=tmp_path)
    assert len(Run.load(tmp_path / "eval.json").results) == 4
    (tmp_path / "go").touch()
    assert "11 of 11" in dispatchlab("eval", "--bot", "mine.py:bot", "--resume", cwd=tmp_path)


def test_over_http_a_providers_error_is_no_failure_and_the_key_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("DISPATCHLAB_API_KEY", "sk-private")
    run = {"toolCalls": [{"name": "look_up_order", "arguments": {"order_id": "1042"}}]}
    fixtures = [
        {
            "match": {"model": "good"},
            "workflow": {"run": run, "response": {"content": "{{tool.result}}"}},
        },
        {"response": {"error": {"status": 401, "message": "Bad key sk-private"}}},
    ]
    (tmp_path / "f.json").write_text(json.dumps(fixtures))
    (tmp_path / "c.yaml").write_text(FILE)
    url = f"http://127.0.0.1:{(port := free_port())}"
    with running(
        [*COMMAND, "serve", "f.json", "--port", str(port)], f"{url}/journal", cwd=tmp_path
    ):
        options = ("eval", "c.yaml", "--url", f"{url}/v1", "--model")
        assert "1 of 1 trial passed" in dispatchlab(*options, "good", cwd=tmp_path)
        assert "No verdict on 1 of 1" in dispatchlab(*options, "bad", status=1, cwd=tmp_path)
    assert Run.load(tmp_path / "eval.json").pass_rate is None
    assert not any(b"sk-private" in path.read_bytes() for path in tmp_path.glob("eval.*"))
