"""The capstone's export, and what ties its incidents to the inherited bot."""

import itertools
import linecache
import os
import subprocess
import sys
import venv
from dataclasses import replace

import nbformat
import pytest
from nbclient import NotebookClient

from dispatchlab.capstone import export_project
from dispatchlab.checking import Bug
from dispatchlab.lessons.catalogue import find_exercise
from dispatchlab.lessons.cells import role_of
from dispatchlab.lessons.material import ROOT, lesson_path
from support.answers import evaluate, exercises, solution_source

LESSON = "12_capstone"
INCIDENTS = [name for lesson, name in exercises() if lesson == LESSON and "incident" in name]
BOT = "def my_bot():\n    return 1"
TESTS = "class TestIt:\n    def test_it(self, bot):\n        assert bot() == 1"
_numbers = itertools.count()


@pytest.fixture
def export(tmp_path, capsys):
    """Runs cells as a kernel does, exports to `tmp_path / "out"`, and gives what was printed."""

    def run(*cells):
        names = {"__name__": "__main__", "_ih": list(cells)}
        files = {cell: str(tmp_path / f"{next(_numbers)}.py") for cell in cells}
        for cell in cells:
            linecache.cache[files[cell]] = (len(cell), None, cell.splitlines(True), files[cell])
            exec(compile(cell, files[cell], "exec"), names)
        export_project(tmp_path / "out", names["my_bot"], [names["TestIt"]])
        return capsys.readouterr().out

    return run


def run_in(folder, *command, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PYTEST"))}
    done = subprocess.run(
        command, cwd=folder, env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def test_carries_what_the_code_uses_and_nothing_else(export, tmp_path):
    said = export(
        "import functools, os.path, pytest, wave\nimport dispatchlab.sim\n"
        "from dispatchlab import agent, check\nfrom dataclasses import dataclass",
        "LIMIT = 1",
        "LIMIT = 2",
        "LIMIT = 1",
        "LIMIT += 10\nUNUSED = 'private'",
        "def my_bot():\n    return 'an earlier try'",
        "@dataclass\nclass Box:\n    size: int = LIMIT",
        "tools = agent.Registry()\n@tools.tool\ndef size():\n    return Box().size",
        "def first():\n    return TABLE\nTABLE = {'first': first}\nTABLE['n'] = 3\nRUNS = []",
        "def my_bot():\n    from dispatchlab.shop import Shop\n    RUNS.append(Shop().tenant)\n"
        "    name = os.path.basename(dispatchlab.sim.call('f').name)\n"
        "    return tools['size'](), first()['n'], name",
        "@pytest.fixture(name='wanted')\ndef make():\n    return (11, 3, 'f')",
        "@pytest.fixture\ndef bot():\n    return None",
        "class Base:\n    async def test_it(self, bot, wanted):\n"
        "        assert (bot(), RUNS) == (wanted, ['north'])",
        "class TestIt(Base):\n    pass",
    )
    assert "missing" not in said
    project = tmp_path / "out"
    code = (project / "src/northstar_bot/bot.py").read_text()
    assert not [word for word in ("wave", "check", "private", "earlier", "pytest") if word in code]
    assert "MIT" in (project / "src/northstar_bot/dispatchlab/LICENSE").read_text()
    options = {"PYTHONPATH": "src", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert "1 passed" in run_in(project, sys.executable, "-m", "pytest", **options)


@pytest.mark.parametrize(
    ("starter", "name"),
    [
        ("def my_bot():\n    raise NotImplementedError()", "my_bot"),
        ("class TestIt:\n    def test_it(self):\n        raise NotImplementedError()", "TestIt"),
    ],
)
def test_says_what_is_untouched(export, tmp_path, starter, name):
    assert f"{name} still holds" in export(BOT, TESTS, starter)
    assert not (tmp_path / "out").exists()


def test_says_what_it_cannot_carry(export):
    said = export("from dispatchlab import check", "def my_bot():\n    check(gone)", TESTS)
    assert "uses dispatchlab.check" in said
    assert "uses gone" in said


def test_lists_other_libraries(export, tmp_path):
    export("import jinja2", "def my_bot():\n    return jinja2", TESTS)
    assert '"jinja2>=' in (tmp_path / "out/pyproject.toml").read_text().lower()


def test_never_overwrites(export, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/README.md").write_text("mine")
    assert "exists already" in export(BOT, TESTS)
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]


@pytest.mark.slow
def test_solved_lesson_installs_and_passes_in_a_new_environment(tmp_path):
    notebook = nbformat.read(lesson_path(ROOT / "solutions", LESSON), 4)
    notebook.cells = [cell for cell in notebook.cells if role_of(cell) != "test"]
    NotebookClient(notebook, timeout=120).execute(cwd=tmp_path)
    project = tmp_path / "northstar-bot"
    venv.create(tmp_path / "venv", with_pip=True)
    python = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"

    run_in(project, python, "-m", "pip", "install", "--no-compile", ".[test]")

    absent = "import importlib.util as u; assert u.find_spec('dispatchlab') is None"
    run_in(project, python, "-c", absent)
    assert "16 passed" in run_in(project, python, "-m", "pytest")
    example = (project / "README.md").read_text().split("```python")[1].split("```")[0]
    assert run_in(project, python, "-c", example).strip() == "It arrives on Friday."


@pytest.mark.parametrize("incident", INCIDENTS)
def test_a_suite_catches_the_inherited_bot_and_no_other_incident(incident):
    tests = evaluate(LESSON, incident, solution_source(incident))
    inherited = Bug("inherited", "inherited", "", sys.modules["learner_notebook"].old_bot)
    others = [bug for name in INCIDENTS if name != incident for bug in find_exercise(name).bugs]
    others = [replace(bug, title=bug.name) for bug in others]
    report = replace(find_exercise(incident), bugs=[inherited, *others]).grade(tests, "visible")
    assert [breach.rule for breach in report.breaches] == [bug.name for bug in others]


def test_the_inherited_bot_earns_no_part_of_the_repair():
    inherited, repair = evaluate(LESSON, "fix_the_bot", "support_bot = old_bot"), "fix_the_bot"
    for part in find_exercise(repair).parts:
        assert find_exercise(repair).grade(inherited, "visible", part).status == "wrong"
