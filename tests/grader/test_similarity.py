"""`similarity.csv` names copies, however they are renamed, and no answers that only do alike."""

import shutil

import pytest

from dispatchlab_grader.likeness import digest_of, given_lines, likeness_of
from support.answers import exercises, handout_of, known_answers, solution_source, starter
from support.copies import disguised
from support.grades import grade, read_csv
from support.notebooks import answered, cell, write

LESSON = "02_dispatch"
LONG = ("dispatch", "run_call", "dispatch_tests")


def right_answers(exercise):
    rights = (answer.source for answer in known_answers(LESSON, exercise) if not answer.breaks)
    return [each for each in rights if digest_of(each) != digest_of(solution_source(exercise))]


def notebook_with(answers):
    notebook = answered(only=["find_calls", "sort_claims"])
    for exercise, source in answers.items():
        cell(notebook, exercise)["source"] = source
    return notebook


@pytest.mark.parametrize(("lesson", "exercise"), exercises())
def test_a_disguise_changes_no_digest_and_a_starter_is_nobodys_own(lesson, exercise):
    solution = solution_source(exercise)
    assert digest_of(disguised(solution)) == digest_of(solution)
    given = given_lines(handout_of(lesson).cells)
    assert likeness_of(starter(lesson, exercise), given).own_tokens == 0


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a = b + 1", "a = b - 1"),
        ("a = b.id", "a = b.name"),
        ("raise E('No such tool.')", "raise E('Unknown tool.')"),
        ("if a:\n    b()\nc()", "if a:\n    b()\n    c()"),
        ("The model decides.", "The code decides."),
    ],
)
def test_other_code_has_another_digest(one, other):
    assert digest_of(one) != digest_of(other)


@pytest.mark.parametrize(
    "odd", ["x = 0x" + "f" * 5000, "x = " + "-" * 900 + "1", "'\ud83d'", "\0", ""]
)
def test_any_text_has_a_digest(odd):
    assert digest_of(odd) == digest_of(odd + "\n")


def test_code_that_the_text_shows_for_repair_is_nobodys_own():
    broken = solution_source("dispatch")
    cells = [{"cell_type": "markdown", "source": f"Repair this:\n\n```python\n{broken}\n```"}]
    repaired = broken.replace("not in registry", "not in set(registry)")
    assert likeness_of(repaired, given_lines(cells)).own_tokens < 10


def test_copies_are_named_and_marks_are_left_alone(blank_course, tmp_path):
    course = shutil.copytree(blank_course, tmp_path / "course")
    first, second = ({name: right_answers(name)[n] for name in LONG} for n in (0, 1))
    work = {
        "first": first,
        "second": second,
        "copies-first": {name: disguised(source) for name, source in first.items()},
        "copies-one": {"dispatch_tests": disguised(second["dispatch_tests"])},
        "copies-solutions": {name: disguised(solution_source(name)) for name in LONG},
        "short-answers-only": {},
    }
    for student, answers in work.items():
        write(tmp_path / "in" / student / f"{LESSON}.ipynb", notebook_with(answers))
    rows = grade(tmp_path / "in", course)

    everything = " ".join(sorted(LONG))
    assert [tuple(row.values()) for row in read_csv(course / "similarity.csv")] == [
        (LESSON, "copies-first", "first", everything),
        (LESSON, "copies-one", "second", "dispatch_tests"),
        (LESSON, "copies-solutions", "(solutions)", everything),
        (LESSON, "first", "copies-first", everything),
        (LESSON, "second", "copies-one", "dispatch_tests"),
    ]
    assert {row["status"] for row in rows.values()} == {"graded"}
    assert {rows[name]["score"] for name in ("first", "copies-first", "copies-solutions")} == {"14"}
    report = (course / "report.html").read_text("utf-8")
    assert "copies-first and first: " in report
    assert "import os  # &lt;script&gt;" in report
    feedback = course / "feedback" / "copies-first" / LESSON / f"{LESSON}.html"
    assert "Similar" not in feedback.read_text("utf-8")

    # A resubmission replaces the work that was named.
    write(tmp_path / "later" / "copies-one" / f"{LESSON}.ipynb", notebook_with({}))
    grade(tmp_path / "later", course)
    assert "copies-one" not in (course / "similarity.csv").read_text("utf-8")
