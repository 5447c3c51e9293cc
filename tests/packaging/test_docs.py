import importlib
import re

import pytest

from dispatchlab.evals import load_cases
from dispatchlab.lessons.material import ROOT
from dispatchlab.sim import Simulator
from dispatchlab.sim.faults import KINDS
from support.commands import dispatchlab

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def example(name, language):
    return re.search(rf"```{language}\n(.*?)```", text(name), re.S)[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()


def test_the_reference_lists_exactly_the_public_names():
    for name, listed in re.findall(
        r"^\| `(dispatchlab[\w.]*)` \| (.+) \|$", text("reference.md"), re.M
    ):
        module, names = importlib.import_module(name), set(re.findall(r"`(\w+)`", listed))
        assert names == set(getattr(module, "__all__", names & set(vars(module))))
        public = [getattr(module, each) for each in names]
        assert [item for item in public if callable(item) and not item.__doc__] == []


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
