"""The distribution dispatchlab-slim, installed afresh outside the checkout."""

import json
import os
import shutil
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from dispatchlab.lessons.material import ROOT
from support.commands import run

SLIM, WHOLE = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    for folder in (ROOT / "slim", ROOT)
)
BESIDE = {
    "oldest": ["openai==1.109.*", "anthropic==0.68.*", "pytest==8.*"],
    "newest": ["openai", "anthropic", "pytest"],
}
TEST_TOOLS = ["filelock", "hypothesis", "mcp", "psutil", "pytest-xdist", "scipy"]
NEED_NEW_SDKS = ["openai-agents", "opentelemetry-sdk", "pydantic-ai-slim[openai]"]
ITS_TESTS = ["agent", "evals", "logs", "own_agent", "shop", "sim"]


def test_it_is_a_part_of_the_whole():
    for key in ("version", "requires-python", "license", "scripts", "entry-points"):
        assert SLIM[key] == WHOLE[key]
    slim, whole = ({Requirement(line).name for line in p["dependencies"]} for p in (SLIM, WHOLE))
    assert slim < whole
    assert (ROOT / "slim" / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("age", BESIDE)
def test_it_is_small_and_passes_its_tests(age, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run(sys.executable, "-m", "venv", tmp_path / "env")
    python = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"
    source = ROOT / "slim"
    if age == "oldest":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, source)
        source = next(tmp_path.glob("*.whl"))
    run(python, "-m", "pip", "install", source, *BESIDE[age])
    installed = {p["name"] for p in json.loads(run(python, "-m", "pip", "list", "--format=json").splitlines()[0])}  # fmt: skip
    assert age == "oldest" or len(installed - {"pip", "setuptools"}) <= 40, installed
    assert [name for name in installed if "jupyter" in name or "ipy" in name] == []
    usage = run(python, "-m", "dispatchlab", "--help", cwd=tmp_path)
    assert ("convert" in usage, "grade" in usage) == (True, False)
    assert SLIM["version"] in run(python, "-m", "dispatchlab", "--version", cwd=tmp_path)

    run(python, "-m", "pip", "install", *TEST_TOOLS, *(NEED_NEW_SDKS if age == "newest" else ()))
    for folder in ("tests", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    folders = [f"tests/{name}" for name in ITS_TESTS]
    run(
        python,
        "-m",
        "pytest",
        "-q",
        "-n2",
        "--tb=short",
        "--show-capture=no",
        *folders,
        cwd=tmp_path,
    )
