"""Each lesson in a real kernel, solved and untouched."""

import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from dispatchlab.lessons.cells import role_of, source_of
from dispatchlab.lessons.material import ROOT, lesson_names, lesson_path
from dispatchlab.workspace import startup
from support.notebooks import answered

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("lesson", lesson_names())]


def test_nbval_reproduces_the_solved_notebook(lesson, tmp_path):
    copy = tmp_path / f"{lesson}.ipynb"
    copy.write_bytes(lesson_path(ROOT / "solutions", lesson).read_bytes())
    command = [sys.executable, "-m", "pytest", "-q", "--nbval", "--nbval-current-env", copy.name]
    environment = {**os.environ, "DISPATCHLAB_STATIC": "1"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:]


def test_only_the_checks_raise_in_an_untouched_notebook(lesson, tmp_path):
    notebook = nbformat.read(lesson_path(ROOT / "notebooks", lesson), 4)
    NotebookClient(notebook, allow_errors=True, timeout=120).execute(cwd=tmp_path)
    for cell in notebook.cells:
        raised = [o.ename for o in cell.get("outputs", []) if o.output_type == "error"]
        assert raised == (["NotAttempted"] if role_of(cell) == "test" else []), cell.source


def outputs_of(sources, lesson, tmp_path):
    """What each source shows when they are run in turn, in a kernel as `start` makes it."""
    (tmp_path / lesson).mkdir()
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    settings = {"DISPATCHLAB_STATIC": "1", "PYTHONSTARTUP": startup.__file__}
    client = NotebookClient(notebook, allow_errors=True, timeout=120)
    client.execute(cwd=tmp_path / lesson, env=os.environ | settings)
    return [
        "".join(str(o.get("text") or o.get("data") or f"{o.ename}: {o.evalue}") for o in c.outputs)
        for c in notebook.cells
    ]


def code_of(lesson):
    return [source_of(c) for c in answered(lesson)["cells"] if c["cell_type"] == "code"]


def test_a_cell_shows_the_same_when_run_again_or_after_later_cells(lesson, tmp_path):
    cells = code_of(lesson)
    backwards_and_twice = [source for source in reversed(cells) for _ in range(2)]
    shown = outputs_of([*cells, *backwards_and_twice], lesson, tmp_path)
    first = dict(zip(cells, shown, strict=False))
    again = zip(backwards_and_twice, shown[len(cells) :], strict=True)
    changed = {source for source, output in again if output != first[source]}
    # The export says that it will not overwrite its folder, and a replay follows the checks.
    assert [
        source for source in changed if not source.startswith(("export_project", "replay()"))
    ] == []


def test_a_cell_run_too_early_works_or_says_what_to_run_first(lesson, tmp_path):
    setup, *cells = code_of(lesson)
    restarts = (["%reset -f"], ["%reset -f", setup])
    runs = [step for restart in restarts for cell in cells for step in (*restart, cell)]
    shown = outputs_of(runs, lesson, tmp_path)
    stuck = [output for output in shown if re.search(r"NameError|is not defined", output)]
    assert len(stuck) > len(cells) / 2
    assert [output[-300:] for output in stuck if "Run that cell first" not in output] == []
