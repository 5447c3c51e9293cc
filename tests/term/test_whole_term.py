"""A term of 30 simulated students and four of our lessons, with totals worked out apart."""

import math
import random
from collections import Counter

import pytest
from nbgrader.api import Gradebook

from dispatchlab.lessons.cells import grade_id, role_of
from dispatchlab.lessons.material import learner_copy, lesson_path
from support.commands import dispatchlab
from support.downloads import blackboard, bundle, download, moodle, worksheet, zipped
from support.grades import read_csv
from support.notebooks import answered, cell, read, write

pytestmark = pytest.mark.slow

LESSONS = REGISTRY, DISPATCH, TESTS, CAPSTONE = (
    "01_registry",
    "02_dispatch",
    "03_tool_tests",
    "12_capstone",
)
STUDENTS = range(30)
POLICY = """
timezone = "Europe/Berlin"
late.percent_per_day = 10
lessons.01_registry.due = 2026-02-01T23:59:00
lessons.02_dispatch = { due = 2026-02-08T23:59:00, weight = 2 }
lessons.03_tool_tests.due = 2026-02-15T23:59:00
lessons.12_capstone = { due = 2026-02-22T23:59:00, weight = 3 }
students.sim3.extension_days.03_tool_tests = 2
students.sim5.excused = ["02_dispatch"]
"""


def points_of(lesson):
    points = Counter()
    for item in learner_copy(lesson)["cells"]:
        if role_of(item) in ("test", "written"):
            points[grade_id(item).partition("-")[0]] += item["metadata"]["nbgrader"]["points"]
    return points


def name(number):
    return f"Simulated {'Twin' if number < 2 else f'Student{number}'}"


def test_a_whole_term(tmp_path):
    course, rng = tmp_path / "course", random.Random(1)
    points = {lesson: points_of(lesson) for lesson in LESSONS}
    solved, days_late = {}, Counter()

    def work(number, lesson, counts=True):
        chosen = rng.sample(sorted(points[lesson].keys() - {"release_note"}), rng.randint(1, 3))
        if counts:
            solved[number, lesson] = chosen
        notebook = answered(lesson, only=[*chosen, "release_note"] if number == 7 else chosen)
        cell(notebook, chosen[0])["source"] += f"\n# {rng.random()}"
        return notebook

    def grade(label, files, *options):
        return dispatchlab("grade", download(tmp_path / label, files), "--course", course, *options)

    dispatchlab("course", course, "--lessons", ",".join(LESSONS))
    export = "Student,ID,SIS User ID,SIS Login ID,Section,01 Registry (5)\n" + "".join(
        f"{name(n)},{100 + n},{101 + n},sim{n},A,\n" for n in STUDENTS
    )
    roster = "id,name,email\n" + "".join(f"sim{n},{name(n)},sim{n}@x.test\n" for n in STUDENTS)
    dispatchlab("roster", write(tmp_path / "roster.csv", roster.encode()), "--course", course)
    (course / "course.toml").write_text(POLICY)

    canvas = write(tmp_path / "canvas.csv", export.encode())
    first = {
        f"sim_ulated_{100 + n}_{500 + n}_x.ipynb": work(n, REGISTRY) for n in STUDENTS if n != 29
    }
    second = {
        f"sim_ulated_LATE_{100 + n}_{600 + n}_x-1.ipynb": work(n, REGISTRY) for n in (0, 4, 8)
    }
    grade("resubmissions", second, "--canvas", canvas)
    dispatchlab("grade", write(tmp_path / "submissions.zip", zipped(first)), "--course", course)

    sheet = worksheet(*((900 - n, name(n), f"sim{n}@x.test") for n in STUDENTS), most=18)
    sheet = write(tmp_path / "worksheet.csv", sheet.encode())
    first = {moodle(name(n), 900 - n): work(n, DISPATCH) for n in STUDENTS if n not in (5, 6, 29)}
    grade("moodle", first, "--moodle", sheet)
    grade("moodle again", {moodle(name(1), 899): work(1, DISPATCH), moodle(name(2), 898): b"{"})
    grade("moodle", first)

    files = {blackboard(f"sim{n}", "2026-02-15"): work(n, TESTS) for n in STUDENTS if n != 29}
    files |= {blackboard(f"sim{n}", "2026-02-18", "00-30-00"): work(n, TESTS) for n in (2, 3)}
    files[blackboard("sim4", "2026-02-10")] = work(4, TESTS, counts=False)
    days_late |= {(2, TESTS): 3, (3, TESTS): 1}
    grade("blackboard", files)

    days = {n: "2026-02-23" if n == 9 else "2026-02-20" for n in STUDENTS if n != 29}
    days_late[9, CAPSTONE] = 1
    grade("bundles", {
        f"my-work ({n}).zip": bundle(f"SIM{n}", day, {f"{CAPSTONE}/{CAPSTONE}.ipynb": work(n, CAPSTONE)})
        for n, day in days.items()
    })  # fmt: skip

    with Gradebook(f"sqlite:///{course}/gradebook.db", "dispatchlab") as book:
        book.find_grade("release_note", CAPSTONE, CAPSTONE, "sim7").manual_score = 3
        book.db.commit()
    solved[7, CAPSTONE].append("release_note")
    source = read(path := lesson_path(course / "source", DISPATCH))
    cell(source, "find_calls-check")["metadata"]["nbgrader"]["points"] = points[DISPATCH][
        "find_calls"
    ] = 7
    write(path, source)
    dispatchlab("grade", "--course", course)

    totals = {row["student_id"]: row for row in read_csv(course / "totals.csv")}
    assert sorted(totals) == sorted(f"sim{n}" for n in STUDENTS)
    for n in STUDENTS:
        weights = {REGISTRY: 1, DISPATCH: 0 if n == 5 else 2, TESTS: 1, CAPSTONE: 3}
        shares = {
            lesson: sum(points[lesson][e] for e in solved.get((n, lesson), ()))
            / points[lesson].total()
            for lesson in LESSONS
        }
        earned = sum(weights[x] * max(0, shares[x] - days_late[n, x] / 10) for x in LESSONS)
        expected = 100 * earned / sum(weights.values())
        assert math.isclose(float(totals[f"sim{n}"]["total"]), expected, abs_tol=0.006), n
    assert [totals[f"sim{n}"][DISPATCH] for n in (5, 6)] == ["excused", "missing"]
    flagged = [
        (r["student_id"], r["assignment"])
        for r in read_csv(course / "grades.csv")
        if r["status"] == "flagged"
    ]
    assert flagged == [("sim2", DISPATCH)]
    assert "minutes, 7 points*" in lesson_path(course / "release", DISPATCH).read_text("utf-8")
    assert sum(bool(row["01 Registry (5)"]) for row in read_csv(course / "canvas-upload.csv")) == 29
    assert sum(bool(row["Grade"]) for row in read_csv(course / "moodle-upload.csv")) == 27
