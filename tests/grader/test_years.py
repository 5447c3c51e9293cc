"""A course over the years: choosing lessons, taking in newer ones, and next year's copy."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from dispatchlab.lessons.cells import source_of
from dispatchlab.lessons.material import ROOT, lesson_path
from support.commands import dispatchlab
from support.grades import grade, marks, nbgrader, read_csv
from support.notebooks import answered, cell, files_in, read, write

pytestmark = pytest.mark.slow


class Newer:
    """A copy of Dispatch Lab that a test may change, as a later version would."""

    def __init__(self, root):
        self.root = root
        for folder in ("src", "autograder", "solutions", "notebooks"):
            shutil.copytree(ROOT / folder, root / folder)
        path = os.pathsep.join([str(root / "src"), str(root / "autograder")])
        self.env = {**os.environ, "PYTHONPATH": path}

    def __call__(self, *arguments, **options):
        return dispatchlab(*arguments, env=self.env, **options)


@pytest.fixture
def newer(tmp_path):
    return Newer(tmp_path / "newer")


@pytest.fixture
def course(tmp_path):
    dispatchlab("course", tmp_path / "course [a]?", "--lessons", "02,3")
    return tmp_path / "course [a]?"


@pytest.fixture
def handed_in(tmp_path):
    return write(tmp_path / "in" / "a.ipynb", answered()).parent


def held(course):
    source, release = (
        [p.name[:2] for p in sorted((course / step).iterdir())] for step in ("source", "release")
    )
    assert source == release
    return source


def add_text(path, position, text):
    notebook = read(path)
    prose = [item for item in notebook["cells"] if item["cell_type"] == "markdown"][position]
    prose["source"] = f"{source_of(prose)}\n\n{text}"
    write(path, notebook)


def released_text(course, lesson="02_dispatch"):
    return lesson_path(course / "release", lesson).read_text("utf-8")


def test_a_course_holds_just_the_lessons_that_are_named(course, handed_in):
    assert held(course) == ["02", "03"]
    add_text(lesson_path(course / "source", "03_tool_tests"), 0, "Our own words.")
    dispatchlab("course", course, "--lessons", "2, 05_loop")
    assert held(course) == ["02", "05"]
    dispatchlab("course", course, "--lessons", "2,3")
    assert "Our own words." in released_text(course, "03_tool_tests")
    assert "no lesson '99'" in dispatchlab("course", course, "--lessons", "2,99", status=2)
    grade(handed_in, course)
    assert "marks for 02_dispatch" in dispatchlab("course", course, "--lessons", "5", status=2)
    assert held(course) == ["02", "03"]


def test_a_deleted_lesson_and_a_new_one_of_ours_stay_out(tmp_path, handed_in, newer):
    course = tmp_path / "course"
    later = shutil.move(newer.root / "solutions" / "05_loop", tmp_path / "later")
    newer("course", course)
    shutil.move(later, newer.root / "solutions" / "05_loop")
    shutil.rmtree(course / "source" / "07_evals")
    newer("course", course)
    newer("grade", handed_in, "--course", course)
    assert "names them: 05_loop, 07_evals" in newer("course", course, "--update")
    assert not {"05", "07"} & set(held(course))


def test_an_update_brings_our_text_and_keeps_edits_and_marks(course, handed_in, newer):
    theirs = lesson_path(course / "source", "02_dispatch")
    ours = lesson_path(newer.root / "solutions", "02_dispatch")
    add_text(theirs, 0, "Due on Friday.")
    add_text(theirs, 2, "Their remark.")
    source = read(theirs)
    cell(source, "find_calls-check")["metadata"]["nbgrader"]["points"] = 3
    write(theirs, source)
    add_text(ours, 1, "Our fix.")
    add_text(ours, 2, "Our remark.")
    assert grade(handed_in, course)["a"]["score"] == "20"
    before = marks(course)
    newer("course", course)
    assert "Our fix." not in released_text(course)
    assert "was kept" in newer("course", course, "--update")
    text = released_text(course)
    assert [
        words in text for words in ("Due on Friday.", "Their remark.", "Our fix.", "Our remark.")
    ] == [True, True, True, False]
    sources = files_in(course / "source")
    assert "up to date" in newer("course", course, "--update")
    assert files_in(course / "source") == sources
    newer("grade", "--course", course)
    assert marks(course) == before


def test_next_years_copy_has_the_edits_and_no_students_or_dates(course, handed_in, tmp_path):
    add_text(lesson_path(course / "source", "02_dispatch"), 0, "Our own words.")
    with open(course / "nbgrader_config.py", "a") as config:
        config.write("c.Execute.timeout = 77\n")
    dispatchlab("new", "mine", "--course", course)
    dispatchlab("build", "--course", course)
    nbgrader(
        course.rename(tmp_path / "old"),
        "db",
        "assignment",
        "add",
        "02_dispatch",
        "--duedate",
        "2026-03-01",
    )
    grade(handed_in, old := tmp_path / "old")
    before = files_in(old)
    dispatchlab("course", new := tmp_path / "next year", "--from", old)
    assert files_in(old) == before
    assert held(new) == ["02", "03", "mi"]
    assert "Our own words." in released_text(new)
    assert "77" in (new / "nbgrader_config.py").read_text()
    assert files_in(new / "lessons") == files_in(old / "lessons")
    assert (new / "seed.txt").read_text() != (old / "seed.txt").read_text()
    with closing(sqlite3.connect(new / "gradebook.db")) as database:
        assert database.execute("select * from student").fetchall() == []
        assert set(database.execute("select duedate from assignment")) == {(None,)}
    assert "a course already" in dispatchlab("course", new, "--from", old, status=2)


def test_a_regrade_notices_any_code_that_can_change_a_mark(course, handed_in, newer):
    def is_regraded():
        return "(0 unchanged)" in newer("grade", handed_in, "--course", course)

    assert [is_regraded(), is_regraded()] == [True, False]
    for name in (
        "src/dispatchlab/checking/expectations.py",
        "src/dispatchlab/sim/wire/chat_requests.py",
        "src/dispatchlab/agent/loop.py",
        "solutions/02_dispatch/checks/find_calls.py",
        "autograder/dispatchlab_grader/mark.py",
    ):
        with open(newer.root / name, "a") as file:
            file.write("CHANGED = True\n")
        assert is_regraded(), name


def test_a_data_file_of_one_of_our_lessons_reaches_learners_and_courses(course, newer, tmp_path):
    write(newer.root / "solutions" / "02_dispatch" / "data" / "n.txt", b"5")
    newer("init", tmp_path / "work")
    newer("course", course, "--update")
    for folder in (tmp_path / "work", course / "release"):
        assert (folder / "02_dispatch" / "data" / "n.txt").read_text() == "5"


FULL_DISK = """
import errno, os, sys
from dispatchlab.cli import main

room, sync = int(sys.argv.pop(1)), os.fsync

def fsync(descriptor):
    global room
    room -= 1
    if room < 0:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    sync(descriptor)

os.fsync = fsync
main()
"""


def test_a_full_disk_gives_a_sentence_and_loses_nothing(course, handed_in):
    grade(handed_in, course)
    before = marks(course)
    write(handed_in / "b.ipynb", answered(only=["dispatch"]))
    for room in range(4):
        command = [
            sys.executable,
            "-c",
            FULL_DISK,
            str(room),
            "grade",
            handed_in,
            "--course",
            course,
        ]
        run = subprocess.run(command, capture_output=True, text=True)
        if room < 2:
            assert run.returncode == 2
            assert "No space left on device. Nothing was lost." in run.stderr
        assert "Traceback" not in run.stderr
        assert before.items() <= marks(course).items()
    dispatchlab("grade", handed_in, "--course", course)
    assert [row["score"] for row in read_csv(course / "grades.csv")] == ["18", "5"]
