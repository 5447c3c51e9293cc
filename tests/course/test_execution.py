"""Each lesson in a real kernel, solved and untouched."""

import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from dispatchlab.lessons.cells import role_of
from dispatchlab.lessons.material import ROOT, lesson_names, lesson_path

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
        assert raised == (["NotAttempted"] if role_of(cell) == "check" else []), cell.source
