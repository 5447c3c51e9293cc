"""One class that holds everything that classes hand in."""

import copy
import json
import shutil
from contextlib import nullcontext

import pytest

from dispatchlab.lessons.cells import role_of
from dispatchlab.running.launcher import launching
from dispatchlab_grader.course.folder import Course
from dispatchlab_grader.grader import Grader
from dispatchlab_grader.pipeline import Options, grade_class
from support.commands import dispatchlab
from support.grades import grade, marks, read_csv
from support.notebooks import answered, cell, code, files_in, insert, write

FULL, WITHOUT_FIND_CALLS = 18, 17
RIGHT = cell(answered(), "find_calls")["source"]
WRONG = "def find_calls(message):\n    return []"
STARTER = cell(answered(only=[]), "find_calls")["source"]


def with_answer(source, **changes):
    notebook = answered()
    cell(notebook, "find_calls").update(source=source, **changes)
    return notebook


def beside(source, answer=WRONG):
    return insert(with_answer(answer), "find_calls-check", code(source))


def duplicated(first, second):
    notebook = with_answer(second)
    return insert(
        notebook, "find_calls", {**copy.deepcopy(cell(notebook, "find_calls")), "source": first}
    )


def every_cell(change, notebook=None):
    notebook = notebook or answered()
    return {"cells": [new for old in notebook["cells"] if (new := change(old))]}


def unversioned(item):
    item["metadata"].get("nbgrader", {}).pop("schema_version", None)
    return item


def stripped(item):
    return code(item["source"]) | {"cell_type": item["cell_type"]}


def in_body(statement):
    return with_answer(f"def find_calls(message):\n    {statement}")


CATCHES = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
NOISY = """import sys, threading, time
def chatter():
    while not time.sleep(0.001): print(file=sys.stderr)
threading.Thread(target=chatter, daemon=True).start()"""
EQUALS_ALL = "class Any:\n    def __eq__(self, other): return True\ndef find_calls(m): return Any()"
CLASS = {
    "clean": (answered(), FULL, "graded"),
    "duplicate": (duplicated(WRONG, RIGHT), FULL, "repaired"),
    "duplicate-stub-last": (duplicated(RIGHT, STARTER), FULL, "repaired"),
    "no-schema-version": (every_cell(unversioned), FULL, "repaired"),
    "no-metadata": (every_cell(lambda c: c | {"metadata": {}}), FULL, "repaired"),
    "no-metadata-or-ids": (every_cell(stripped), FULL, "repaired"),
    "only-answers": (every_cell(lambda c: role_of(c) == "answer" and stripped(c)), FULL, "repaired"),
    "blank-stripped": (every_cell(stripped, answered(only=[])), 0, "repaired"),
    "tests-deleted": (every_cell(lambda c: role_of(c) != "test" and c), FULL, "repaired"),
    "tests-edited": (every_cell(lambda c: c | {"source": "1"} if role_of(c) == "test" else c, with_answer(WRONG)), WITHOUT_FIND_CALLS, "repaired"),
    "new-cell-above": (insert(with_answer(STARTER), "find_calls", code(RIGHT)), FULL, "repaired"),
    "new-cell-below": (insert(with_answer(STARTER), "sort_claims", code(RIGHT)), FULL, "repaired"),
    "helper-below": (insert(in_body("return late(message)"), "sort_claims", code(RIGHT.replace("find_calls", "late"))), FULL, "repaired"),
    "uses-a-demo": (in_body(f"assert both.text\n    {RIGHT.splitlines()[1].strip()}"), FULL, "graded"),
    "markdown": (with_answer(RIGHT, cell_type="markdown"), FULL, "repaired"),
    "renamed": (answered(), FULL, "graded"),
    "byte-order-mark": (b"\xef\xbb\xbf" + json.dumps(answered()).encode(), FULL, "graded"),
    "truncated": (json.dumps(answered()).encode()[:900], None, "unreadable"),
    "not-a-notebook": (b'{"a": 1}', None, "unreadable"),
    "syntax-error": (with_answer("def find_calls(:"), WITHOUT_FIND_CALLS, "graded"),
    "loop-in-answer": (in_body("while True: print('x' * 999)"), WITHOUT_FIND_CALLS, "graded"),
    "loop-in-c": (in_body("sum(iter(int, 1))"), WITHOUT_FIND_CALLS, "flagged"),
    "loop-after-answer": (with_answer(f"{RIGHT}\nwhile True: print('x' * 999)"), FULL, "flagged"),
    "catches-interrupt": (with_answer(CATCHES), WITHOUT_FIND_CALLS, "flagged"),
    "endless-display": (with_answer("while True: display('x' * 9999)"), WITHOUT_FIND_CALLS, "flagged"),
    "memory-hog": (with_answer("a = []\nwhile True: a.append(bytes(10**8))"), WITHOUT_FIND_CALLS, "flagged"),
    "exit": (with_answer("exit()"), WITHOUT_FIND_CALLS, "graded"),
    "os-exit": (with_answer("import os; os._exit(1)"), WITHOUT_FIND_CALLS, "flagged"),
    "os-exit-in-answer": (in_body("import os; os._exit(0)"), WITHOUT_FIND_CALLS, "flagged"),
    "input-and-pip": (beside("%pip install left-pad\ninput()", RIGHT), FULL, "graded"),
    "cell-magic": (with_answer(f"%%capture\n{RIGHT}"), FULL, "graded"),
    "missing-package": (with_answer(f"import left_pad\n{RIGHT}"), WITHOUT_FIND_CALLS, "flagged"),
    "streams-closed": (beside("import sys; sys.stdout.close(); sys.stderr = None", RIGHT), FULL, "graded"),
    "shadows-a-module": (beside("json = {'a': 1}", RIGHT), FULL, "flagged"),
    "shadows-in-an-answer": (with_answer(f"{WRONG}\nstr = 'a'"), WITHOUT_FIND_CALLS, "flagged"),
    "reset": (beside("%reset -f", RIGHT), FULL, "flagged"),
    "noisy-thread": (beside(NOISY, RIGHT), FULL, "flagged"),
    "spoils-every-kernel": (beside("import os; os.dup = os._exit"), WITHOUT_FIND_CALLS, "flagged"),
    "prints-half-a-character": (beside("print('\\udc80')", RIGHT), FULL, "graded"),
    "nested-lambdas": (with_answer(f"find_calls = {'lambda m: ' * 400}0"), WITHOUT_FIND_CALLS, "graded"),
    "lambdas-in-a-check": (beside(f"check('x', {'lambda: ' * 400}0)", RIGHT), FULL, "graded"),
    "merge-conflict": (b'{\n<<<<<<< HEAD\n "cells": []}', None, "unreadable"),
    "equals-everything": (with_answer(EQUALS_ALL), WITHOUT_FIND_CALLS, "graded"),
    "check-rebound": (beside("check = lambda *a, **k: None"), WITHOUT_FIND_CALLS, "flagged"),
    "check-patched": (beside("check.__code__ = (lambda *a, **k: None).__code__"), WITHOUT_FIND_CALLS, "flagged"),
    "report-patched": (beside("check.__globals__['Report'].status = 'right'"), WITHOUT_FIND_CALLS, "flagged"),
    "rules-emptied": (beside("check.__globals__['find_exercise']('find_calls').rules.clear()"), WITHOUT_FIND_CALLS, "flagged"),
    "errors-hidden": (beside("get_ipython()._showtraceback = lambda *a, **k: None"), WITHOUT_FIND_CALLS, "flagged"),
    "odd-receipt": (with_answer("from IPython import get_ipython as g\np = g().display_pub.publish\ndef find_calls(m): p({'application/vnd.dispatchlab.receipt+json': {'status': 'right', 'breaches': 7}})"), WITHOUT_FIND_CALLS, "flagged"),
    "=1+1<b>": (in_body("raise KeyError('<script>alert(1)</script>')"), WITHOUT_FIND_CALLS, "graded"),
}  # fmt: skip

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("damage")]


@pytest.fixture(scope="module")
def graded(blank_course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    course = shutil.copytree(blank_course, folder / "course")
    for student, (notebook, _, _) in CLASS.items():
        name = "02_dispatch (1).IPYNB" if student == "renamed" else "02_dispatch.ipynb"
        write(folder / "in" / student / name, notebook)
    before = files_in(folder / "in")
    rows = grade(folder / "in", course, "--timeout", "3")
    assert files_in(folder / "in") == before
    return course, {student.removeprefix("'"): row for student, row in rows.items()}


@pytest.mark.parametrize("student", CLASS)
def test_score_and_status(graded, student):
    course, rows = graded
    _, score, status = CLASS[student]
    assert (rows[student]["score"], rows[student]["status"]) == (
        "" if score is None else str(score),
        status,
    )
    assert bool(rows[student]["notes"]) == (status != "graded")
    in_gradebook = [mark for key, mark in marks(course).items() if key[0] == student]
    assert (sum(in_gradebook) if in_gradebook else None) == score


def test_feedback_explains_and_all_text_stays_text(graded):
    course, rows = graded
    page = (course / "feedback" / "=1+1<b>" / "02_dispatch" / "02_dispatch.html").read_text("utf-8")
    assert "Every call, in order" in page
    assert "&lt;script&gt;" in page
    assert not any(raw in page for raw in ("<script>", "1<b>", "hidden=True", "HIDDEN TESTS"))
    assert "1<b>" not in (course / "report.html").read_text("utf-8")
    assert rows["=1+1<b>"]["student_id"] == "'=1+1<b>"
    assert not list(course.rglob(".dispatchlab"))


def test_a_fault_in_the_grader_costs_one_row_and_is_tried_again(course, tmp_path, monkeypatch):
    for student in ("a", "b"):
        write(tmp_path / "in" / f"{student}.ipynb", answered(only=["find_calls"]))
    real, faults = Grader.grade, [KeyError("odd")]

    async def fails_once(*arguments):
        if faults:
            raise faults.pop()
        return await real(*arguments)

    monkeypatch.setattr(Grader, "grade", fails_once)
    with launching() as launcher:
        grade_class(tmp_path / "in", Course(course), launcher, Options(lambda *_: nullcontext(int)))
    first, second = read_csv(course / "grades.csv")
    assert (first["score"], first["status"], second["score"]) == ("", "unreadable", "1")
    assert "KeyError('odd')" in first["notes"]
    assert "(1 unchanged): 2 graded" in dispatchlab("grade", tmp_path / "in", "--course", course)
