"""Each lesson runs in the site's kernel as it does on a desktop.

`KNOWN_ANSWERS=all` tries every known answer there, in place of a sample of the wrong ones.
"""

import json
import os
import random

import pytest

from dispatchlab.checking.report import VISIBLE_SEED
from dispatchlab.lessons.catalogue import find_exercise
from dispatchlab.lessons.cells import grade_id, is_code, role_of, source_of
from dispatchlab.lessons.material import lesson_names, solved_copy
from support.answers import evaluate, handout_of, known_answers
from support.browser import chromium
from support.website import ONLY_LOOPBACK, Lite, printed

pytestmark = pytest.mark.slow

WRONG_FOR_EACH_EXERCISE = 1
# The optional cells on an agent framework, which a site does not hold.
NEEDS_A_DESKTOP = "HAS_FRAMEWORK"
AFRESH = """\
import linecache, os
from dispatchlab.lessons.catalogue import lesson_here
os.chdir("/drive/{lesson}")
lesson_here.cache_clear()
linecache.clearcache()
%reset -f"""
VERDICT = """\
try:
    check({exercise!r}, {name})
except AssertionError as _failure:
    _report = _failure.report
    print(__import__("json").dumps([_report.status, [each.rule for each in _report.breaches]]))
else:
    print('["right", []]')
# Otherwise the lesson's own replay() would choose the rule that this answer broke.
__import__("dispatchlab").notebook.replays._last_broken_rule.clear()"""


@pytest.fixture(scope="module")
def run(url):
    """One kernel serves several lessons, since it takes longer to start than a lesson to run."""
    with chromium(*ONLY_LOOPBACK) as browser:
        lite = Lite(browser.new_page(), url)
        lite.open_without_a_notebook()
        with lite.kernel_in("") as execute:
            yield execute


def sample_for(lesson, exercise):
    answers = known_answers(lesson, exercise)
    if os.environ.get("KNOWN_ANSWERS") == "all":
        return answers
    wrong = [answer for answer in answers if answer.breaks]
    return random.Random(exercise).sample(wrong, WRONG_FOR_EACH_EXERCISE)


def on_a_desktop(lesson, exercise, source):
    report = find_exercise(exercise).grade(evaluate(lesson, exercise, source), VISIBLE_SEED)
    return [report.status, [breach.rule for breach in report.breaches]]


def as_saved(cell):
    outputs = [{**each, "text": "".join(each.get("text", ""))} for each in cell["outputs"]]
    for each in outputs:
        if "data" in each:
            each["data"] = {"text/plain": "".join(each["data"]["text/plain"])}
    return printed(outputs)


@pytest.mark.parametrize("lesson", lesson_names())
def test_the_solved_lesson_shows_the_same_and_wrong_answers_get_the_same_verdict(run, lesson):
    here, there = {}, {}
    assert run(AFRESH.format(lesson=lesson)) == [[]]
    for number, cell in enumerate(filter(is_code, solved_copy(lesson)["cells"])):
        exercise = grade_id(cell)
        for answer in sample_for(lesson, exercise) if role_of(cell) == "answer" else ():
            name = handout_of(lesson).answer_names[exercise]
            _, outputs = run(answer.source, VERDICT.format(exercise=exercise, name=name))
            there[exercise, answer.label] = json.loads(printed(outputs).splitlines()[-1])
            here[exercise, answer.label] = on_a_desktop(lesson, exercise, answer.source)
        [outputs] = run(source_of(cell))
        place = number, source_of(cell).splitlines()[-1]
        there[place], here[place] = printed(outputs), as_saved(cell)
        if NEEDS_A_DESKTOP in source_of(cell):
            there[place], here[place] = [o for o in outputs if o["output_type"] == "error"], []
    differences = {key: (here[key], there[key]) for key in here if here[key] != there[key]}
    assert not differences, "\n\n".join(
        f"{k}\n{a}\n--- in the tab:\n{b}" for k, (a, b) in differences.items()
    )
