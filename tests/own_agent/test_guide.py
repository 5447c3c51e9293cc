"""Follows docs/own-agent.md as a reader would: it saves each file, and runs each command."""

import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dispatchlab.sim import Simulator
from support.commands import dispatchlab

GUIDE = (Path(__file__).parents[2] / "docs" / "own-agent.md").read_text("utf-8")
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.S)
COMMANDS = {
    line.split()[1]: shlex.split(line)[1:]
    for kind, text in BLOCKS
    for line in text.splitlines()
    if kind == "sh" and line.startswith("dispatchlab")
}
needs_frameworks = pytest.mark.skipif(
    not (find_spec("agents") and find_spec("pydantic_ai")), reason="they need a newer openai"
)


@pytest.fixture
def folder(tmp_path):
    for kind, text in BLOCKS:
        if kind != "sh":
            (tmp_path / ("log.json" if kind == "json" else text.split()[1])).write_text(text)
    return tmp_path


def run_tests(folder, name):
    command = [sys.executable, "-m", "pytest", "-q", name]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_the_unit_test(folder):
    assert "1 passed" in run_tests(folder, "test_bot.py")


@needs_frameworks
def test_the_unit_tests_of_the_frameworks(folder):
    assert "2 passed" in run_tests(folder, "test_frameworks.py")


@pytest.mark.parametrize(
    "bot", ["bot", *(pytest.param(name, marks=needs_frameworks) for name in ("agents_bot", "pydantic_bot"))]
)  # fmt: skip
def test_the_eval_ships_a_careful_model_and_blocks_a_hasty_one(folder, bot):
    command = [word.replace("bot.py", f"{bot}.py") for word in COMMANDS["eval"]]
    simulator = Simulator.from_fixtures(folder / "model.yaml")
    with simulator.serve() as url:
        options = {"cwd": folder, "env": os.environ | {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "none"}}  # fmt: skip
        assert "5 of 5 trials passed" in dispatchlab(*command, **options)
        last = str(simulator.requests[-1])
        assert [last.count(words) for words in ("front desk", "Please cancel", "Shall I")] == [
            1
        ] * 3
        (folder / "model.yaml").write_text((folder / "model.yaml").read_text().replace("^Yes", "."))
        simulator.use_fixtures(folder / "model.yaml")
        said = dispatchlab(*command, status=1, **options)
    assert "acted without confirmation in 5 of 5 trials" in said
    assert ElementTree.parse(folder / "eval.xml").getroot().get("failures") == "1"


def test_the_log_becomes_a_test_that_the_old_bot_fails(folder):
    assert "no result follows for b" in dispatchlab(*COMMANDS["view"], status=1, cwd=folder)
    dispatchlab(*COMMANDS["convert"], cwd=folder)
    assert "1 passed" in run_tests(folder, "test_incident.py")
    bot = folder / "bot.py"
    bot.write_text(bot.read_text().replace("tool_calls]", "tool_calls[:1]]"))
    assert "no result follows for b" in run_tests(folder, "test_incident.py")
