import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dispatchlab.authoring.text import read_text
from dispatchlab.lessons.material import (
    INDEX,
    PAGES,
    ROOT,
    built_page,
    lesson_names,
    page_text_file,
)
from support.commands import run


def test_the_pins_satisfy_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lists = {
        "requirements.txt": project["dependencies"],
        "requirements-live.txt": project["optional-dependencies"]["live"],
        "requirements-site.txt": project["optional-dependencies"]["site"],
        "requirements-dev.txt": project["optional-dependencies"]["dev"],
    }
    pins = {}
    for name, wanted in lists.items():
        pins |= dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / name).read_text(), re.M))
        for requirement in map(Requirement, wanted):
            # Every environment that run.py makes comes with its own pip.
            if requirement.name != "pip":
                assert pins[canonicalize_name(requirement.name)] in requirement.specifier


@pytest.mark.parametrize("page", PAGES)
def test_a_page_is_built_and_its_links_lead_somewhere(page):
    source = read_text(page_text_file(page)).notebook
    assert [cell.id for cell in source.cells] == [cell["id"] for cell in built_page(page)["cells"]]
    targets = re.findall(r"\]\(([\w/]+\.ipynb)", "".join(cell.source for cell in source.cells))
    assert len(targets) > 10
    assert [target for target in targets if not (ROOT / "notebooks" / target).is_file()] == []


def test_the_index_links_to_every_lesson():
    source = read_text(page_text_file(INDEX)).notebook
    linked = re.findall(r"\]\((\w+)/\1\.ipynb\)", "".join(cell.source for cell in source.cells))
    assert sorted(set(linked)) == lesson_names()


def test_the_readme_and_the_index_give_each_lessons_exercises_and_enough_minutes():
    readme, index = (
        path.read_text("utf-8") for path in (ROOT / "README.md", page_text_file(INDEX))
    )
    rows = re.findall(r"\[(.+)\]\(solutions/(\w+)/.+ \| (\d+) \| (\d+) \|", readme)
    assert [name for _, name, _, _ in rows] == lesson_names()
    for title, name, exercises, minutes in rows:
        text = (ROOT / "solutions" / name / f"{name}.md").read_text("utf-8")
        stated = list(map(int, re.findall(r"(?m)^\*(\d+) minutes, ", text)))
        assert f"\n# {title}\n" in text
        assert len(stated) == int(exercises)
        assert sum(stated) < int(minutes)
        assert re.search(rf"{name}\.ipynb\) \| .+ \| {minutes} \|", index)
    assert f"{len(rows)} lessons hold {sum(int(row[2]) for row in rows)} graded" in readme


@pytest.fixture
def tiny(tmp_path):
    """run.py beside requirements that need no index, in a path with a space."""
    (project := tmp_path / "a checkout").mkdir()
    shutil.copy(ROOT / "run.py", project)
    (project / "pyproject.toml").touch()
    (project / "dispatchlab.py").write_text("import sys; print('ran', sys.argv[1:])")
    return project


@pytest.mark.slow
def test_a_failed_set_up_names_its_cause_and_the_next_run_finishes_it(tiny):
    (tiny / "requirements.txt").write_text("--no-index\n./missing.whl\n")
    failed = subprocess.run([sys.executable, "run.py"], cwd=tiny, capture_output=True, text=True)
    assert failed.returncode == 1
    assert "Installing requirements.txt failed" in failed.stderr
    (tiny / "requirements.txt").write_text("--no-index\npip\n")
    assert "ran ['start']" in run(sys.executable, "run.py", cwd=tiny)
    assert run(sys.executable, "run.py", "status", "x", cwd=tiny) == "ran ['status', 'x']\n"


def test_an_old_python_is_told_so(tiny):
    program = "import sys, runpy; sys.version_info = (3, 10); runpy.run_path('run.py', run_name='__main__')"
    old = subprocess.run([sys.executable, "-c", program], cwd=tiny, capture_output=True, text=True)
    assert "needs Python 3.11" in old.stderr
    assert not (tiny / ".venv").exists()


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="repo2docker does not run on Windows")
def test_repo2docker_accepts_the_repository(tmp_path):
    shutil.copytree(ROOT / "binder", tmp_path / "binder")
    options = ("--no-build", "--user-id", "1000", "--user-name", "jovyan")
    dockerfile = run(sys.executable, "-m", "repo2docker", *options, tmp_path)
    assert all(
        part in dockerfile
        for part in ("py-2d3-2e11", "binder/requirements.txt", "binder/postBuild")
    )


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_away_from_the_checkout(origin, tmp_path):
    """The package alone is installed afresh, and borrows its dependencies from this environment."""
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    source = next(tmp_path.glob("*.whl")) if origin == "wheel" else f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", source)
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}}
    where = run(
        sys.executable,
        "-c",
        "from dispatchlab.lessons.material import ROOT; print(ROOT)",
        **options,
    )
    assert where.startswith(str(tmp_path / "site"))
    command = (sys.executable, "-m", "dispatchlab")
    run(*command, "init", "work", **options)
    run(*command, "course", "course", **options)
    (tmp_path / "in").mkdir()
    shutil.copy(
        tmp_path / "course" / "source" / "05_loop" / "05_loop.ipynb", tmp_path / "in" / "s.ipynb"
    )
    run(*command, "grade", "in", "--course", "course", **options)
    assert re.search(
        r"^s,05_loop,(\d+),\1,", (tmp_path / "course" / "grades.csv").read_text(), re.M
    )
    assert len(list((tmp_path / "work").glob("*/*.ipynb"))) == len(lesson_names())
    if origin == "wheel":
        run(*command, "site", "www", **options)
        assert (tmp_path / "www" / "guides" / "browser.html").is_file()
