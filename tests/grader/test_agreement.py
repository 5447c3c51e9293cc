"""Stock nbgrader and the class grader, on the same submissions of every lesson."""

import shutil

import pytest

from dispatchlab.lessons.cells import grade_id, metadata_of, role_of
from dispatchlab.lessons.material import lesson_names, lesson_path
from support.answers import known_answers
from support.grades import grade, marks, nbgrader
from support.notebooks import answered, cell, read, write


@pytest.mark.slow
@pytest.mark.parametrize("lesson", lesson_names())
def test_every_cells_mark_agrees(lesson, course, tmp_path):
    mixed = answered(lesson)
    exercises = [grade_id(item) for item in mixed["cells"] if role_of(item) == "answer"]
    for position, exercise in enumerate(exercises):
        wanted = [a for a in known_answers(lesson, exercise) if bool(a.breaks) == position % 2]
        cell(mixed, exercise)["source"] = wanted[-1].source
    untouched = read(lesson_path(course / "release", lesson))
    for student, notebook in {
        "solved": answered(lesson),
        "untouched": untouched,
        "mixed": mixed,
    }.items():
        write(lesson_path(course / "submitted" / student, lesson), notebook)
    ours = shutil.copytree(course, tmp_path / "ours")

    nbgrader(course, "autograde", lesson)
    rows = grade(course / "submitted", ours)

    stock = marks(course)
    for item in untouched["cells"]:
        if points := metadata_of(item, "nbgrader").get("points"):
            expected = None if role_of(item) == "written" else points
            assert stock["solved", lesson, grade_id(item)] == expected
            assert stock["untouched", lesson, grade_id(item)] == 0
    assert marks(ours) == stock
    assert {row["status"] for row in rows.values()} == {"graded"}
    assert 0 < float(rows["mixed"]["score"]) < float(rows["solved"]["score"])
    assert ("waiting for a manual mark" in rows["solved"]["notes"]) == (lesson == "12_capstone")
