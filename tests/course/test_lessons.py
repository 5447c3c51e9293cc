"""What holds for every lesson's text and built notebooks."""

import json
import re

import nbformat
import pytest

from dispatchlab.authoring.releasing import release
from dispatchlab.authoring.review import mistakes_in
from dispatchlab.authoring.text import read_text
from dispatchlab.checking import SuiteExercise
from dispatchlab.checking.suites import PASS_ON_CORRECT_TITLE
from dispatchlab.lessons.catalogue import find_exercise, installed_lessons
from dispatchlab.lessons.cells import grade_id, role_of, source_of
from dispatchlab.lessons.check_calls import check_calls
from dispatchlab.lessons.material import ROOT, learner_copy, lesson_path, solved_copy

pytestmark = pytest.mark.parametrize("lesson", installed_lessons())


def essentials(notebook):
    return [(c["id"], c["cell_type"], source_of(c), c["metadata"]) for c in notebook["cells"]]


def test_built_notebooks_are_not_stale(lesson):
    source = read_text(installed_lessons()[lesson].text_file).notebook
    advice = f"Run: python3 run.py build {lesson}"
    assert essentials(solved_copy(lesson)) == essentials(source), advice
    assert essentials(learner_copy(lesson)) == essentials(release(source)), advice
    nbformat.validate(nbformat.read(lesson_path(ROOT / "notebooks", lesson), 4))


def test_the_review_finds_no_mistake(lesson):
    folder = installed_lessons()[lesson]
    assert list(map(str, mistakes_in(folder, read_text(folder.text_file)))) == []


def test_learners_copy_holds_no_solution_or_hidden_test(lesson):
    learner = learner_copy(lesson)
    assert not re.search("BEGIN SOLUTION|HIDDEN TESTS|hidden=True", json.dumps(learner))
    assert not any(cell.get("outputs") for cell in learner["cells"])
    everything = "\n".join(map(source_of, learner["cells"]))
    for cell in solved_copy(lesson)["cells"]:
        if role_of(cell) in ("answer", "written"):
            regions = re.findall(
                r"BEGIN SOLUTION\n(.*?)\n[^\n]*END SOLUTION", source_of(cell), re.S
            )
            assert regions
            assert max(regions, key=len).strip() not in everything


def test_each_exercise_states_its_rules_minutes_and_points(lesson):
    cells = solved_copy(lesson)["cells"]
    answers = [n for n, cell in enumerate(cells) if role_of(cell) == "answer"]
    tests = [cell for cell in cells if role_of(cell) == "test"]
    assert len(answers) >= 5
    for position in answers:
        exercise = find_exercise(grade_id(cells[position]))
        before = "\n".join(map(source_of, cells[:position]))
        heading, _, text = before.rpartition("### Exercise")[2].partition("\n")
        assert f"`{exercise.id}`" in heading
        if isinstance(exercise, SuiteExercise):
            titles = [PASS_ON_CORRECT_TITLE, *(bug.title for bug in exercise.bugs)]
        else:
            titles = [rule.title for rule in exercise.rules]
        for title in titles:
            assert f"**{title}" in text.replace("`", "")
        checks = [c for c in tests if check_calls(source_of(c))[0].exercise == exercise.id]
        assert {grade_id(c) for c in checks} == {
            f"{exercise.id}-{p or 'check'}" for p in exercise.parts
        }
        points = sum(cell["metadata"]["nbgrader"]["points"] for cell in checks)
        assert re.search(rf"\*\d+ minutes, {points} points?\*", text)


def test_solved_copy_is_static_and_clean(lesson):
    solved = solved_copy(lesson)
    outputs = [output for cell in solved["cells"] for output in cell.get("outputs", [])]
    assert "jupyter.widget" not in json.dumps(solved)
    assert not [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"]
    assert any("dl-diagram" in "".join(o.get("data", {}).get("text/html", "")) for o in outputs)
    assert str(ROOT) not in json.dumps(solved)


def test_links_lead_somewhere(lesson):
    text = installed_lessons()[lesson].text_file.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((\.[^)#]+)", text):
        assert (ROOT / "notebooks" / lesson / target).exists()
