import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing

import psutil
import pytest

from dispatchlab.lessons.material import lesson_path
from support.commands import COMMAND, dispatchlab
from support.grades import grade, marks, nbgrader, read_csv
from support.notebooks import answered, cell, code, read, write

pytestmark = pytest.mark.slow


@pytest.fixture
def submissions(tmp_path):
    dispatchlab("simulate-class", tmp_path / "in", "--students", 6)
    return tmp_path / "in"


def test_only_what_changed_is_graded_again(course, submissions):
    def run():
        return dispatchlab("grade", submissions, "--course", course)

    assert "(0 unchanged)" in run()
    assert "(6 unchanged)" in run()
    blank = {
        "cells": [
            code(c["source"]) | {"cell_type": c["cell_type"]} for c in answered(only=[])["cells"]
        ]
    }
    write(lesson_path(submissions / "simulated-001", "02_dispatch"), blank)
    assert "(5 unchanged)" in run()
    assert read_csv(course / "grades.csv")[0]["score"] == "0"
    (course / "seed.txt").write_text("another")
    assert "(0 unchanged)" in run()
    source = read(path := lesson_path(course / "source", "02_dispatch"))
    cell(source, "find_calls-check")["metadata"]["nbgrader"]["points"] = 3
    write(path, source)
    assert "(0 unchanged)" in run()
    assert read_csv(course / "grades.csv")[0]["max_score"] == "20"


def test_kills_and_rivals_end_in_the_same_gradebook(course, submissions, tmp_path):
    clean = shutil.copytree(course, tmp_path / "clean")
    expected = grade(submissions, clean)
    command = [*COMMAND, "grade", submissions, "--course", course]
    for finished in (1, 3):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while (
            len(list(course.glob("autograded/*/*/*.ipynb"))) < finished and process.poll() is None
        ):
            time.sleep(0.005)
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.wait()
        survivors = psutil.wait_procs(family, timeout=30)[1] if sys.platform == "linux" else []
        assert [p for p in survivors if p.status() != psutil.STATUS_ZOMBIE] == []
    rivals = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [rival.wait() for rival in rivals] == [0, 0]
    assert marks(course) == marks(clean)
    assert read_csv(course / "grades.csv") == list(expected.values())


def test_a_kill_leaves_no_half_made_gradebook(submissions, tmp_path):
    course = tmp_path / "course"
    process = subprocess.Popen([*COMMAND, "grade", submissions, "--course", course])
    while not (course / "gradebook.db").exists() and process.poll() is None:
        time.sleep(0.001)
    process.kill()
    process.wait()
    with closing(sqlite3.connect(course / "gradebook.db")) as database:
        assert len(database.execute("select * from alembic_version").fetchall()) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="nbgrader's exchange does not run on Windows")
def test_late_penalties_export_and_release_feedback_keep_working(course, tmp_path):
    (tmp_path / "exchange").mkdir()
    with open(course / "nbgrader_config.py", "a") as config:
        config.write(
            f"c.LateSubmissionPlugin.penalty_method = 'zero'\nc.Exchange.root = {str(tmp_path / 'exchange')!r}\n"
        )
    nbgrader(course, "db", "assignment", "add", "02_dispatch", "--duedate", "2026-03-01 12:00 UTC")
    for student, day in (("early", "02-28"), ("late", "03-02")):
        path = write(lesson_path(course / "submitted" / student, "02_dispatch"), answered())
        path.with_name("timestamp.txt").write_text(f"2026-{day} 12:00:00.000000 UTC")
        path.with_name("submission_secret.txt").write_text(student)
    rows = grade(course / "submitted", course)
    assert (rows["early"]["score"], rows["late"]["score"]) == ("18", "0")
    nbgrader(course, "export", "--to", "export.csv", "--assignment", "02_dispatch")
    assert {r["student_id"]: float(r["score"]) for r in read_csv(course / "export.csv")} == {
        "early": 18,
        "late": 0,
    }
    nbgrader(course, "release_feedback", "02_dispatch")
    assert len(list((tmp_path / "exchange").rglob("*.html"))) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs a shell script")
def test_gradescope_gives_the_same_marks(course, tmp_path):
    notebook = answered(only=["dispatch", "dispatch_tests"])
    cell(notebook, "find_calls")["source"] = "def find_calls(message): return []"
    root = tmp_path / "autograder"
    grade(write(root / "submission" / "s.ipynb", notebook).parent, course)
    # As when a bundle is unpacked: other lessons, and a backup in which more was solved.
    write(root / "submission" / "backups" / "02_dispatch.0123456789.ipynb", answered())
    for other in ("01_registry", "03_tool_tests"):
        write(lesson_path(root / "submission", other), answered(other))
    dispatchlab("gradescope", "02_dispatch", "--course", course)
    zipfile.ZipFile(course / "gradescope-02_dispatch.zip").extractall(root / "source")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    script = shutil.copy(root / "source" / "run_autograder", root)
    subprocess.run(["bash", script], check=True, env={**os.environ, "PATH": path})
    results = json.loads((root / "results" / "results.json").read_text())
    assert {t["name"]: t["score"] for t in results["tests"]} == {
        k[2]: v for k, v in marks(course).items()
    }
    assert results["score"] == 8
    assert "Every call, in order" in results["tests"][0]["output"]
    (root / "submission" / "s.ipynb").unlink()
    subprocess.run(["bash", script], check=True, env={**os.environ, "PATH": path})
    results = json.loads((root / "results" / "results.json").read_text())
    assert (results["tests"], "is 03_tool_tests" in results["output"]) == ([], True)


def test_the_course_command_keeps_what_is_there(course, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "thesis.txt").touch()
    assert "not a Dispatch Lab course" in dispatchlab("course", tmp_path / "theirs", status=2)
    assert "no folder" in dispatchlab("grade", tmp_path / "nowhere", "--course", course, status=2)
    release = lesson_path(course / "release", "02_dispatch")
    assert "DISPATCHLAB_SOLUTIONS" in release.read_text("utf-8")
    dispatchlab("course", course, "--solutions")
    assert "DISPATCHLAB_SOLUTIONS" not in release.read_text("utf-8")
    assert (course / "seed.txt").read_text() == "private\n"


def test_switching_solutions_on_makes_no_earlier_copy_look_edited(course, tmp_path):
    write(tmp_path / "in" / "a.ipynb", read(lesson_path(course / "release", "02_dispatch")))
    assert "Removing" not in dispatchlab("course", course, "--solutions")
    row = grade(tmp_path / "in", course)["a"]
    assert (row["status"], row["notes"]) == ("graded", "")


def test_an_instructors_slips_are_refused_or_can_be_undone(course, tmp_path):
    nameless = write(tmp_path / "02_dispatch.ipynb", answered())
    assert "inside the course" in dispatchlab("grade", nameless, "--course", course / "c", status=2)
    assert "is a course" in dispatchlab("grade", course, "--course", tmp_path / "c", status=2)
    assert grade(nameless, course) == {}
    nameless.rename(tmp_path / "a.ipynb")
    shutil.copytree(course, tmp_path / "last-year")
    assert list(grade(tmp_path, course)) == ["a"]
