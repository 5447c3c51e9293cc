"""What lesson 0 says about the real model, its ten-line loop, and its cells that run pytest."""

import ast
import asyncio
import json
import os
import re
import subprocess
import sys

import pytest

from dispatchlab import agent, local_model
from dispatchlab.lessons.catalogue import find_exercise, find_question, installed_lessons
from dispatchlab.lessons.cells import source_of
from dispatchlab.lessons.material import solved_copy
from dispatchlab.recorded import RecordedModel, conversations
from dispatchlab.running.conditions import Conditions, Desk
from dispatchlab.running.jobs import Job
from dispatchlab.running.launcher import launching
from dispatchlab.running.runner import Runner
from dispatchlab.shop import Shop
from dispatchlab.sim import Simulator, call
from dispatchlab.transcript import Transcript
from support.answers import evaluate, known_answers, solution_source

LESSON = "00_first_agent"
TEXT = installed_lessons()[LESSON].text_file.read_text(encoding="utf-8")
PYTEST_CELLS = ("import inspect", "def test_1042", "def test_5000", "@pytest.fixture\ndef new_shop")


def cell(opening):
    cells = [c for c in solved_copy(LESSON)["cells"] if c["cell_type"] == "code"]
    (found,) = [c for c in cells if source_of(c).startswith(opening)]
    return found


def printed(outputs):
    return "".join("".join(output.get("text", "")) for output in outputs)


@pytest.fixture
def page(tmp_path):
    """Run the lesson's cells, named by how they start, in one namespace."""
    names = {}

    def run(*openings, edit=lambda source: source):
        for opening in openings:
            # In a file, so that `inspect.getsource` finds a cell as it does in a kernel.
            path = tmp_path / f"cell_{len(list(tmp_path.iterdir()))}.py"
            path.write_text(edit(source_of(cell(opening))), encoding="utf-8")
            code = compile(path.read_bytes(), path, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if waiting := eval(code, names):
                asyncio.run(waiting)
        return names

    run("import json")
    return run


def played(names, question):
    shop = Shop()
    return shop, asyncio.run(names["ask"](question, names["order_tools"](shop)))


def test_the_model_makes_up_12345(page):
    shop, _ = played(page("SYSTEM_PROMPT"), "Where is my order?")
    assert [used.arguments for used in shop.attempts] == [{"order_id": "12345"}]
    assert "it made one up, 12345" in TEXT


def test_the_model_cancels_for_an_undecided_customer_against_its_instructions():
    model_steps = Transcript()
    with model_steps.recording():
        asyncio.run(find_question("00/undecided").run())
    changes = [change for step in model_steps.steps for change in step.changes]
    assert changes == ["order 1043: processing → cancelled"]
    quoted = "Use it only after the customer confirms."
    assert quoted in TEXT
    assert quoted in agent.tool_schema(Shop().cancel_order)["description"]


def test_the_model_says_cancelled_of_an_order_with_no_status(page):
    shop, answer = played(page("SYSTEM_PROMPT"), "What is the status of order 3000?")
    assert [used.result["status"] for used in shop.attempts] == [None]
    assert '"Cancelled"' in answer
    assert 'told the customer "Cancelled"' in TEXT


def test_each_listed_question_replays_and_only_the_second_is_stopped(page):
    names = page("SYSTEM_PROMPT", "choice = ")
    answers = {m[1]["content"]: m[-1]["content"] for m in conversations("two-tools").values()}
    questions = dict(names["numbered"])
    assert sorted(questions.values()) == sorted(answers)
    assert "try 2, where the model repeats one tool call" in TEXT
    with pytest.raises(agent.BudgetExceeded, match="times for look_up_order"):
        played(names, questions.pop(2))
    for question in questions.values():
        assert played(names, question)[1] == answers[question]


def test_every_right_tool_replays_with_the_recorded_model(page):
    names = page("SYSTEM_PROMPT", "STOCK", "def check_stock", "def ask_with_my_tool")
    rights = [answer.source for answer in known_answers(LESSON, "stock_tool") if not answer.breaks]
    for source in (solution_source("stock_tool"), *rights):
        names["check_stock"] = evaluate(LESSON, "stock_tool", source)
        for messages in conversations("three-tools").values():
            answer = asyncio.run(names["ask_with_my_tool"](messages[1]["content"]))
            assert answer == messages[-1]["content"]


def test_the_check_puts_the_learners_stock_back():
    wrongs = [answer.source for answer in known_answers(LESSON, "stock_tool") if answer.breaks]
    for source in (solution_source("stock_tool"), *wrongs):
        answer = evaluate(LESSON, "stock_tool", source)
        before = dict(answer.__globals__["STOCK"])
        find_exercise("stock_tool").grade(answer, "any")
        assert answer.__globals__["STOCK"] == before


def ten_line_loop(client):
    lines = re.findall(r"^ ?(\d+)  (.+)$", TEXT, re.MULTILINE)
    assert [int(number) for number, _ in lines] == list(range(1, 11))

    def ask_model(history, definitions):
        response = client.chat.completions.create(
            model="simulated", messages=history, tools=definitions
        )
        return response.choices[0].message

    names = {"ask_model": ask_model, "json": json, **vars(agent)}
    exec("\n".join(code for _, code in lines), names)
    return names["agent_loop"]


def test_the_ten_line_loop_works_on_the_recorded_model():
    messages, shop = conversations("two-tools")["where-is-1042"], Shop()
    tools = {"look_up_order": shop.look_up_order, "cancel_order": shop.cancel_order}
    assert ten_line_loop(RecordedModel().openai())(messages[:2], tools) == messages[-1]["content"]


@pytest.mark.parametrize("part", ["history", "calls", "limits"])
def test_the_ten_line_loop_earns_nothing_in_lesson_5(part):
    def run_loop(client, messages, registry, max_turns=8):
        return ten_line_loop(client)(messages, registry)

    report = find_exercise("run_loop").grade(run_loop, "any", part, explain=False)
    assert report.status == "wrong"


def test_the_live_cell_is_off_until_it_is_turned_on(page, monkeypatch, capsys):
    names = page("SYSTEM_PROMPT", "USE_LIVE_MODEL")
    assert not {"AsyncOpenAI", "local_model"} & set(names)
    assert len(capsys.readouterr().out.splitlines()) == 1

    with Simulator([call("look_up_order", {"order_id": "1044"}), "On Tuesday."]).serve() as url:
        served = local_model.LocalModel(f"{url}/v1", "simulated")
        monkeypatch.setattr(local_model, "local_model", lambda: served)
        page("USE_LIVE_MODEL", edit=lambda source: source.replace("= False", "= True"))
    answer, tool = capsys.readouterr().out.splitlines()
    assert answer == "Answer: On Tuesday."
    assert tool.startswith("Tool that ran: look_up_order {'order_id': '1044'}")


@pytest.mark.slow
def test_the_saved_tests_run_in_a_terminal_and_an_edit_is_kept(page, tmp_path, monkeypatch, capsys):
    # A learner's folder may lie inside a project whose pytest settings would not work for them.
    (tmp_path / "pyproject.toml").write_text('[tool.pytest.ini_options]\naddopts = "--no-such"\n')
    (tmp_path / LESSON).mkdir()
    monkeypatch.chdir(tmp_path / LESSON)
    page("import inspect")["run_tests"] = lambda *tests: None
    page(*PYTEST_CELLS[1:], "save_tests(")
    assert capsys.readouterr().out == printed(cell("save_tests(")["outputs"])

    saved = tmp_path / LESSON / "test_shop.py"
    edited = saved.read_text().replace('"Friday"', '"Sunday"')
    saved.write_text(edited)
    page("save_tests(")
    assert saved.read_text() == edited
    assert capsys.readouterr().out.endswith("1 failed, 5 passed\n")

    settings = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-v"]
    terminal = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert "1 failed, 5 passed" in terminal.stdout


@pytest.mark.slow
def test_the_cells_that_run_pytest_show_the_same_in_the_graders_sandbox():
    cells = [cell(opening) for opening in ("import json", *PYTEST_CELLS, "save_tests(")]
    jobs = [Job(source_of(each)) for each in cells]
    with launching() as launcher:
        asyncio.run(Runner(launcher, Conditions(Desk(LESSON, {}))).run(jobs))
    assert [job.error for job in jobs] == [None] * len(jobs)
    assert [printed(job.outputs) for job in jobs] == [printed(c["outputs"]) for c in cells]
