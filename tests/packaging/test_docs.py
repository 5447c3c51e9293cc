import ast
import importlib
import inspect
import re
import textwrap

import pytest

from dispatchlab.evals import load_cases
from dispatchlab.lessons.material import ROOT
from dispatchlab.sim import Simulator
from dispatchlab.sim.faults import KINDS
from support.commands import dispatchlab
from support.surface import modules_in

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def example(name, language):
    return re.search(rf"```{language}\n(.*?)```", text(name), re.S)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()


def written_docstring(item):
    """A dataclass with no docstring is given its signature as one, so the source is read."""
    return ast.get_docstring(ast.parse(textwrap.dedent(inspect.getsource(item))).body[0]) or ""


@pytest.mark.parametrize(("name", "names"), modules_in(text("reference.md")).items())
def test_the_reference_lists_exactly_the_public_names(name, names):
    module = importlib.import_module(name)
    assert sorted(names) == sorted(module.__all__)
    public = [getattr(module, each) for each in names]
    opening = {item: written_docstring(item).split("\n")[0] for item in public if callable(item)}
    assert [item for item, line in opening.items() if not line.endswith(".")] == []


def test_the_examples_work(tmp_path):
    exec(example("simulator.md", "python"), {})
    assert all(f"`{kind}`" in text("simulator.md") for kind in KINDS)
    (tmp_path / "f.yaml").write_text(example("fixtures.md", "yaml"))
    Simulator.from_fixtures(tmp_path / "f.yaml")
    (tmp_path / "c.yaml").write_text(example("evals.md", "yaml"))
    assert load_cases(tmp_path / "c.yaml")[0].turns[1].confirms == "1044"


def test_the_example_bot_runs_and_its_crash_is_shown(tmp_path):
    (tmp_path / "my_bot.py").write_text(example("evals.md", "python"))
    said = dispatchlab("eval", "--bot", "my_bot.py:reply", cwd=tmp_path, status=1)
    assert "✗ look-up" not in said
    assert "gave no reply" in said
    assert "TimeoutError" in said
    (tmp_path / "c.yaml").write_text(example("evals.md", "yaml"))
    options = ("--bot", "careful", "--baseline", "eval.json", "--json", "new.json")
    assert "nothing to compare" in dispatchlab("eval", "c.yaml", *options, cwd=tmp_path, status=2)
    assert "reply (the baseline)" in dispatchlab("eval", *options, cwd=tmp_path)
