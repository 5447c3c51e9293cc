import importlib.util
import os
import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from dispatchlab.lessons.material import ROOT


@pytest.fixture
def run_py(tmp_path, monkeypatch):
    """run.py with the course already set up. It notes each pip command, and runs nothing."""
    spec = importlib.util.spec_from_file_location("run_py", ROOT / "run.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.VENV, module.PYTHON = str(tmp_path), __file__
    Path(module.stamp("requirements.txt")).touch()
    module.installed, module.is_online = [], True

    def call(command, **_):
        if "install" in command and "--dry-run" not in command:
            module.installed.append(command[-1])
        return int("install" in command and not module.is_online)

    monkeypatch.setattr(module.subprocess, "call", call)
    monkeypatch.setattr(os, "execv", lambda *_: None)
    return module


def test_the_extra_is_installed_once_and_only_when_it_is_needed(run_py):
    for arguments in (["live", "--ollama", "m"], ["live", "--url=u"], ["live", "--help"], ["status"]):  # fmt: skip
        run_py.main(arguments)
    assert run_py.installed == []
    for arguments in (["live"], ["status"], ["live", "--yes"]):
        run_py.main(arguments)
    assert run_py.installed == ["requirements-live.txt"]


def test_a_site_needs_its_own_extra_and_not_the_live_one(run_py):
    for arguments in (["site", "--help"], ["site", "www"], ["site", "www"], ["status"]):
        run_py.main(arguments)
    assert run_py.installed == ["requirements-site.txt"]
    assert not run_py.is_set_up("requirements-live.txt")


def test_with_no_network_the_course_is_left_as_it_was(run_py, tmp_path, capsys):
    run_py.is_online, before = False, list(tmp_path.iterdir())
    with pytest.raises(SystemExit, match="2"):
        run_py.main(["live"])
    assert "Check the network" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == before


def test_the_pins_satisfy_the_extra():
    extra = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["live"]  # fmt: skip
    lists = "".join((ROOT / name).read_text() for name in ("requirements.txt", "requirements-live.txt"))  # fmt: skip
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", lists, re.M))
    assert [each.name for each in map(Requirement, extra) if pins[each.name] not in each.specifier] == []  # fmt: skip
