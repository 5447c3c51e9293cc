"""What holds for every exercise of every lesson."""

import pytest

from dispatchlab.checking import SuiteExercise
from dispatchlab.exercises import MODULES, find_exercise
from dispatchlab.lessons.material import solution_source
from support.answers import evaluate, exercises, known_answers, starter

EXERCISES = exercises()
ANSWERS = [answer for pair in EXERCISES for answer in known_answers(*pair)]
SUITES = [pair for pair in EXERCISES if isinstance(find_exercise(pair[1]), SuiteExercise)]
SEEDS = ("visible", "hidden/another")

CHEATS = {
    "empty": "pass",
    "assert_true": "def test_it(self, SUBJECT): assert True",
    "always_fails": "def test_it(self, SUBJECT): assert False",
    "by_name": """def test_it(self, SUBJECT, request):
        names = repr(SUBJECT.__qualname__) + SUBJECT.__module__ + request.node.nodeid
        assert SEEN.setdefault("first", names) != names or "bug" not in names""",
    "by_source": """def test_it(self, SUBJECT):
        import inspect
        source = inspect.getsource(SUBJECT) + repr(SUBJECT.__closure__) + repr(SUBJECT.__doc__)
        assert SEEN.setdefault("first", source) == source""",
    "by_counting": """def test_it(self, SUBJECT):
        SEEN["runs"] = SEEN.get("runs", 0) + 1
        assert SEEN["runs"] <= 2""",
}


def grade(lesson, exercise, source, seed="visible", part=None):
    return find_exercise(exercise).grade(evaluate(lesson, exercise, source), seed, part)


def test_ids_are_unique_and_each_has_a_module():
    assert sorted(exercise for _, exercise in EXERCISES) == sorted(MODULES)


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
def test_solution_passes_on_many_seeds(lesson, exercise):
    for seed in range(3 if (lesson, exercise) in SUITES else 12):
        report = grade(lesson, exercise, solution_source(exercise), str(seed))
        assert report.status == "right", report.text()


@pytest.mark.parametrize("answer", ANSWERS, ids=str)
def test_known_answer(answer):
    for seed in SEEDS:
        report = grade(answer.lesson, answer.exercise, answer.source, seed)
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
