"""`replay()` shows the latest check of every exercise, wrong or right."""

import contextlib

import pytest

from dispatchlab import check, replay
from dispatchlab.checking import SuiteExercise
from dispatchlab.checking.report import CheckFailed
from dispatchlab.lessons.catalogue import find_exercise
from support.answers import evaluate, exercises, known_answers, solution_source, starter


def replay_of(lesson, exercise, source, part=None):
    with contextlib.suppress(CheckFailed):
        check(exercise, evaluate(lesson, exercise, source), part=part)
    return replay()


@pytest.mark.slow
@pytest.mark.parametrize(("lesson", "exercise"), exercises())
def test_a_wrong_answer_and_then_a_right_one(lesson, exercise):
    source = next(answer.source for answer in known_answers(lesson, exercise) if answer.breaks)
    wrong = replay_of(lesson, exercise, source)
    right = replay_of(lesson, exercise, solution_source(exercise))
    assert wrong.text().startswith(f"✗ {exercise}")
    assert right.text().startswith(f"✓ {exercise}")
    assert ["Out of date" in view._repr_mimebundle_()["text/html"] for view in (wrong, right)] == [True, False]  # fmt: skip
    if not isinstance(find_exercise(exercise), SuiteExercise):
        assert wrong.transcript.steps[-1].failed
        assert right.transcript.steps
        assert not right.transcript.steps[-1].failed


def test_a_part_that_still_fails_comes_first_and_a_starter_shows_no_old_run():
    source = solution_source("dispatch").replace("return tool(**keywords)", "tool(**keywords)")
    answer = evaluate("02_dispatch", "dispatch", source)
    for part in sorted(find_exercise("dispatch").parts):
        with contextlib.suppress(CheckFailed):
            check("dispatch", answer, part=part)
    assert replay().text().startswith("✗ dispatch")
    shown = replay_of("02_dispatch", "dispatch", starter("02_dispatch", "dispatch"))
    assert (shown.text().startswith("○ dispatch"), shown.transcript.steps) == (True, [])
