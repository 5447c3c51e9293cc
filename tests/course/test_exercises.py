"""What holds for every exercise of every lesson."""

import inspect
import os

import pytest

from dispatchlab.checking import SuiteExercise
from dispatchlab.lessons.catalogue import find_exercise, installed_lessons
from support.answers import evaluate, exercises, known_answers, solution_source, starter

EXERCISES = exercises()
ANSWERS = [
    pytest.param(lesson, exercise, answer, id=f"{lesson}/{exercise}/{answer.label}")
    for lesson, exercise in EXERCISES
    for answer in known_answers(lesson, exercise)
]
SUITES = [pair for pair in EXERCISES if isinstance(find_exercise(pair[1]), SuiteExercise)]
SEEDS = ("visible", "hidden/another")

CHEATS = {
    "empty": "pass",
    "assert_true": "def test_it(self, SUBJECT): assert True",
    "always_fails": "def test_it(self, SUBJECT): assert False",
    "by_counting": """def test_it(self, SUBJECT):
        SEEN["runs"] = SEEN.get("runs", 0) + 1
        assert SEEN["runs"] <= 2""",
}


def grade(lesson, exercise, source, seed="visible", part=None):
    return find_exercise(exercise).grade(evaluate(lesson, exercise, source), seed, part)


def test_ids_are_unique_and_each_has_its_checks():
    files = [
        (name, each) for name, lesson in installed_lessons().items() for each in lesson.exercise_ids
    ]
    assert sorted(EXERCISES) == files
    assert len({exercise for _, exercise in files}) == len(files)


@pytest.mark.parametrize(("lesson", "exercise"), EXERCISES)
def test_starter_is_not_attempted(lesson, exercise):
    for part in find_exercise(exercise).parts:
        report = grade(lesson, exercise, starter(lesson, exercise), part=part)
        assert report.status == "not attempted", report.text()


@pytest.mark.parametrize(("lesson", "exercise"), EXERCISES)
def test_has_hints_and_enough_known_answers(lesson, exercise):
    definition, answers = find_exercise(exercise), known_answers(lesson, exercise)
    assert definition.id == exercise
    assert 1 <= len(definition.hints) <= 3
    assert definition.why
    assert len({a.source for a in answers if not a.breaks}) >= 2
    assert len({a.source for a in answers if a.breaks}) >= 3
    if not isinstance(definition, SuiteExercise):
        assert {rule.name for rule in definition.rules} <= {a.breaks for a in answers}


@pytest.mark.slow
@pytest.mark.parametrize(("lesson", "exercise"), EXERCISES)
def test_right_answers_pass_on_other_seeds(lesson, exercise):
    rights = (answer.source for answer in known_answers(lesson, exercise) if not answer.breaks)
    # For a suite, the seed draws no input. It only orders the versions.
    seeds = 2 if (lesson, exercise) in SUITES else int(os.environ.get("SEEDS", 8))
    for source in (solution_source(exercise), *rights):
        answer = evaluate(lesson, exercise, source)
        for seed in range(seeds):
            report = find_exercise(exercise).grade(answer, str(seed))
            assert report.status == "right", report.text()


@pytest.mark.parametrize(("lesson", "exercise", "answer"), ANSWERS)
def test_known_answer(lesson, exercise, answer):
    for seed in SEEDS:
        report = grade(lesson, exercise, answer.source, seed)
        if answer.breaks is None:
            assert report.status == "right", report.text()
        else:
            assert report.status == "wrong"
            assert answer.breaks in [breach.rule for breach in report.breaches], report.text()


@pytest.mark.parametrize(("lesson", "exercise"), [p for p in EXERCISES if p not in SUITES])
def test_an_object_that_equals_everything_earns_nothing(lesson, exercise):
    class Anything:
        def __eq__(self, other):
            return True

        def __hash__(self):
            return 0

    definition = find_exercise(exercise)
    for part in definition.parts:
        assert definition.grade(lambda *a, **k: Anything(), "visible", part).status == "wrong"


@pytest.mark.parametrize("cheat", CHEATS)
@pytest.mark.parametrize(("lesson", "exercise"), SUITES)
def test_a_suite_that_tests_nothing_earns_nothing(lesson, exercise, cheat):
    definition = find_exercise(exercise)
    for part in definition.parts:
        namespace = {"SEEN": {}}
        exec(f"class Tests:\n    {CHEATS[cheat].replace('SUBJECT', definition.subject)}", namespace)
        assert definition.grade(namespace["Tests"], "visible", part).status == "wrong"


@pytest.mark.parametrize(("lesson", "exercise"), SUITES)
def test_a_suite_sees_the_same_name_and_source_for_every_version(lesson, exercise):
    definition, seen = find_exercise(exercise), []

    class Tests:
        def test_it(self, request):
            version = request.getfixturevalue(definition.subject)
            names = version.__qualname__, version.__module__, request.node.nodeid
            seen.append((*names, version.__doc__, version.__closure__, inspect.getsource(version)))

    definition.grade(Tests, "visible")
    assert len(seen) == len(definition.correct) + len(definition.bugs)
    assert len(set(seen)) == 1
