"""Courses that were made for stock nbgrader get the marks that it gives, cell by cell."""

import json
import shutil
import sys
from pathlib import Path

import nbgrader as nbgrader_package
import pytest
from nbformat.v4 import new_code_cell

from dispatchlab.lessons.material import lesson_path
from support.commands import dispatchlab
from support.grades import grade, marks, nbgrader
from support.notebooks import answered, cell, code, files_in, insert, read, write
from support.plain_courses import (
    answer,
    function,
    graded,
    graded_by_both,
    hand_in,
    locked,
    manual,
    save,
    task,
)

pytestmark = pytest.mark.slow

EXAMPLE = Path(nbgrader_package.__file__).parent / "docs" / "source" / "user_guide"


def scores(rows):
    return {student: float(row["score"]) for (student, _), row in rows.items()}


def test_the_example_in_nbgraders_own_package(tmp_path):
    course = tmp_path / "course"
    for step in ("source", "submitted"):
        shutil.copytree(EXAMPLE / step, course / step)
    shutil.copy(EXAMPLE / "autotests.yml", course)
    (course / "nbgrader_config.py").write_text(
        "c.IncludeHeaderFooter.header = 'source/header.ipynb'"
    )
    for assignment in ("ps1", "ps1_autotest"):
        nbgrader(course, "generate_assignment", assignment)
    hand_in(
        course / "release" / "ps1_autotest",
        course / "submitted" / "hacker" / "ps1_autotest",
        squares="def squares(n):\n    if n < 1: raise ValueError\n    return [i * i for i in range(1, n + 1)]",
    )
    ours, rows = graded_by_both(course, "ps1", "ps1_autotest")
    assert [rows[student, "ps1"]["score"] for student in ("bitdiddle", "hacker")] == ["1.5", "3"]
    assert float(rows["hacker", "ps1_autotest"]["score"]) > 0
    for step in ("source", "release", "submitted"):
        assert files_in(ours / step) == files_in(course / step)
    assert len(list(ours.glob("feedback/hacker/ps1/problem[12].html"))) == 2
    assert not list(ours.glob("source/0*"))


def test_a_course_with_no_settings_and_no_gradebook(tmp_path):
    course = tmp_path / "course"
    for step in ("source", "release"):
        shutil.copytree(EXAMPLE / step / "ps1", course / step / "ps1")
    rows = grade(EXAMPLE / "submitted", course)
    assert {student: row["score"] for student, row in rows.items()} == {
        "bitdiddle": "1.5",
        "hacker": "3",
    }


def test_each_kind_of_cell_and_of_file(tmp_path):
    course = tmp_path / "course"
    source, released = course / "source" / "hw 1", course / "release" / "hw 1"
    save(
        source / "a.ipynb",
        [
            locked("setup", "from tools import load\nRATE = 2"),
            new_code_cell("numbers = load('data/numbers.txt')"),
            function("double", "x", "RATE * x"),
            graded("visible", 1, "assert double(2) == 4"),
            graded("hidden", 2, "", "assert [double(n) for n in numbers] == [6, 8, 10]"),
            graded("partial", 3, "sum(double(n) == 2 * n for n in (0, 2, 7))"),
            graded("saves", 0.5, "open('out.txt', 'w').write(str(double(4)));"),
            manual("why", 2, "Because."),
            manual("plot", 1, "### BEGIN SOLUTION\nprint(1)\n### END SOLUTION", new_code_cell),
            task("style", 1, "Be tidy."),
        ],
    )
    save(source / "b.ipynb", [graded("reads", 1, "assert open('out.txt').read() == '8'")])
    write(source / "tools.py", b"def load(path): return [int(n) for n in open(path)]")
    write(source / "data" / "numbers.txt", b"3\n4\n5\n")
    nbgrader(course, "generate_assignment", "hw 1")

    right, imported = "def double(x): return 2 * x", "from mine import double"
    students = {
        "right": ({}, {"double": right, "why": "So.", "plot": "print(2)"}),
        "blank": ({}, {}),
        "squares": ({}, {"double": "def double(x): return x * x"}),
        "warns": (
            {},
            {"double": "import sys\ndef double(x): print(x, file=sys.stderr); return 2 * x"},
        ),
        "helper": ({"mine.py": right}, {"double": imported}),
        "package": ({"mine/__init__.py": right}, {"double": imported}),
        "shadows": ({"click.py": right}, {"double": "from click import double"}),
        "shell": ({}, {"double": f"!echo '{right}' > mine.py\n{imported}"}),
        "dotfile": (
            {".env": "2"},
            {"double": "def double(x): return int(open('.env').read()) * x"},
        ),
        "backups": (
            {"backups/n": "2"},
            {"double": "def double(x): return int(open('backups/n').read()) * x"},
        ),
        "draft": ({"old/a.ipynb": (released / "a.ipynb").read_text()}, {"double": right}),
        "Right": ({}, {}),
        "writefile": ({}, {"double": imported}),
        "edits_data": ({"data/numbers.txt": "1", "tools.py": "1/0"}, {"double": right}),
        "edits_locked": ({}, {"double": "def double(x): return RATE * x", "setup": "RATE = 9"}),
        "edits_tests": ({}, {"visible": "pass", "hidden": "pass", "partial": "3"}),
        "one_notebook": ({}, {"double": right}),
    }
    for student, (files, answers) in students.items():
        hand_in(released, course / "submitted" / student / "hw 1", files, **answers)
    path = course / "submitted" / "writefile" / "hw 1" / "a.ipynb"
    write(path, insert(read(path), "double", code(f"%%writefile mine.py\n{right}", id="mine")))
    (course / "submitted" / "one_notebook" / "hw 1" / "b.ipynb").unlink()

    ours, rows = graded_by_both(course, "hw 1")
    partly = {
        "blank": 0,
        "Right": 0,
        "squares": 3.5,
        "warns": 1,
        "edits_tests": 0,
        "one_notebook": 6.5,
    }
    assert scores(rows) == dict.fromkeys(students, 7.5) | partly
    assert "why is waiting for a manual mark" in rows["right", "hw 1"]["notes"]
    assert "b was not handed in" in rows["one_notebook", "hw 1"]["notes"]
    feedback = (ours / "feedback" / "squares" / "hw 1" / "a.html").read_text("utf-8")
    assert "Some of these tests are hidden" in feedback
    assert "[6, 8, 10]" not in feedback
    nbgrader(
        shutil.copytree(ours, tmp_path / "plain"),
        "generate_feedback",
        "hw 1",
        "--force",
        "--student",
        "right",
    )


def test_the_courses_own_settings_are_followed(tmp_path):
    course = tmp_path / "course"
    save(
        course / "hw" / "master" / "n.ipynb",
        [
            answer("f", "def f():\n    # BEGIN MINE\n    return 1\n    # END MINE"),
            graded("value", 1, "assert f() == 1"),
            graded("variable", 1, "import os\nassert os.environ['TERM_NAME'] == 'spring'"),
            graded("editable", 1, "assert open('notes.txt').read() == 'mine'"),
            graded("noise", 1, "import sys\nprint('harmless', file=sys.stderr)"),
        ],
    )
    write(course / "hw" / "master" / "notes.txt", b"theirs")
    (course / "nbgrader_config.py").write_text("""
import os
os.environ["TERM_NAME"] = "spring"
c.CourseDirectory.course_id = "stats"
c.CourseDirectory.source_directory = "master"
c.CourseDirectory.submitted_directory = "inbox"
c.CourseDirectory.directory_structure = "{assignment_id}/{nbgrader_step}/{student_id}"
c.ClearSolutions.begin_solution_delimeter = "BEGIN MINE"
c.ClearSolutions.end_solution_delimeter = "END MINE"
c.Autograde.exclude_overwriting = {"hw": ["notes.txt"]}
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "harmless"
c.Execute.timeout = 2
""")
    nbgrader(course, "generate_assignment", "hw")
    released, inbox = course / "hw" / "release", course / "hw" / "inbox"
    hand_in(released, inbox / "right", {"notes.txt": "mine"}, f="def f(): return 1")
    hand_in(released, inbox / "slow", f="import time\ndef f(): time.sleep(9); return 1")
    _, rows = graded_by_both(course, "hw")
    assert scores(rows) == {"right": 4, "slow": 2}


SUMS = """
from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel

class Sums(Kernel):
    implementation = implementation_version = banner = "sums"
    language_info = {"name": "sums", "file_extension": ".sums"}
    total = 0

    async def do_execute(self, code, silent, *others, **more):
        verb, _, number = code.partition(" ")
        if verb == "add":
            self.total += int(number)
        elif verb != "expect" or self.total != int(number):
            error = {"ename": "Wrong", "evalue": code, "traceback": [code]}
            self.send_response(self.iopub_socket, "error", error)
            return {"status": "error", "execution_count": 1, **error}
        return {"status": "ok", "execution_count": 1}

IPKernelApp.launch_instance(kernel_class=Sums)
"""


def test_a_kernel_of_another_language(tmp_path, monkeypatch):
    course, kernel = tmp_path / "course", {"name": "sums", "display_name": "S", "language": "sums"}
    cells = [answer("f", "add 3"), graded("t", 2, "expect 3")]
    save(course / "source" / "hw" / "n.ipynb", cells, kernel)
    (course / "nbgrader_config.py").write_text("c.ClearSolutions.code_stub = {'sums': 'add 0'}")
    nbgrader(course, "generate_assignment", "hw")
    for student, source in {"right": "add 3", "wrong": "add 4"}.items():
        hand_in(course / "release" / "hw", course / "submitted" / student / "hw", f=source)
    elsewhere = shutil.copytree(course, tmp_path / "elsewhere")
    assert "'sums' is not installed" in dispatchlab("grade", "--course", elsewhere, status=2)

    spec = {**kernel, "argv": [sys.executable, "-c", SUMS, "-f", "{connection_file}"]}
    write(tmp_path / "jupyter" / "kernels" / "sums" / "kernel.json", json.dumps(spec).encode())
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    _, rows = graded_by_both(course, "hw")
    assert scores(rows) == {"right": 2, "wrong": 0}
    assert "runs without isolation" in dispatchlab("grade", "--course", elsewhere)


def test_plain_cells_and_files_added_to_one_of_our_lessons(tmp_path):
    course = tmp_path / "course"
    dispatchlab("course", course, "--lessons", "2")
    source = read(path := lesson_path(course / "source", "02_dispatch"))
    hidden = "assert triple(int(open('n.txt').read())) == 15"
    source["cells"] += [function("triple", "x", "3 * x"), graded("t", 2, "triple(1);", hidden)]
    cell(source, "find_calls-check")["source"][0] = 'check("find_calls", find_calls)  # the first\n'
    write(path, source)
    write(path.with_name("n.txt"), b"5")
    dispatchlab("course", course)
    solved = {
        c["id"]: c["source"]
        for c in answered()["cells"]
        if c["metadata"].get("nbgrader", {}).get("solution")
    }
    for student, answers in {
        "both": {**solved, "triple": "def triple(x): return 3 * x"},
        "ours": {**solved, "triple": "def triple(x): return 3"},
        "theirs": {"triple": "def triple(x): return 3 * x"},
    }.items():
        hand_in(
            course / "release" / "02_dispatch",
            course / "submitted" / student / "02_dispatch",
            **answers,
        )
    _, rows = graded_by_both(course, "02_dispatch")
    assert scores(rows) == {"both": 20, "ours": 18, "theirs": 2}


def test_a_plain_course_is_repaired_and_isolated(tmp_path):
    course = tmp_path / "course"
    cells = [function("f", "", "'secret'"), graded("t", 1, "", "assert f() == 'secret'")]
    save(source := course / "source" / "hw" / "n.ipynb", cells)
    nbgrader(course, "generate_assignment", "hw")
    right = "def f(): return 'secret'"
    peeks = f"def f(): return open({str(source)!r}).read().split(chr(39))[1]"
    for student, text in {"stripped": right, "renamed": right, "peeks": peeks}.items():
        hand_in(course / "release" / "hw", tmp_path / "in" / student, f=text)
    notebook = read(path := tmp_path / "in" / "stripped" / "n.ipynb")
    write(path, {"cells": [code(item["source"]) for item in notebook["cells"]]})
    (tmp_path / "in" / "renamed" / "n.ipynb").rename(tmp_path / "in" / "renamed" / "n (1).ipynb")
    rows = grade(tmp_path / "in", course)
    assert (rows["stripped"]["status"], rows["stripped"]["score"]) == ("repaired", "1")
    assert marks(course)["renamed", "hw", "t"] == 1
    if sys.platform == "linux":
        assert (rows["peeks"]["status"], rows["peeks"]["score"]) == ("flagged", "0")
