"""With no grader to guard it, as under stock nbgrader, a check still proves its own passes."""

import builtins
import threading

import pytest

from dispatchlab import check
from dispatchlab.checking import Exercise, expectations, pytest_session, rules
from dispatchlab.checking.control import verdict_on_a_decoy
from dispatchlab.checking.report import CheckFailed


def starter(message):
    raise NotImplementedError()


def blank_calls(message):
    return [("", "", "") for _ in message.tool_calls or []]


class Vacuous:
    def test_it(self, dispatch):
        pass


def test_a_rule_that_never_ran_does_not_hold(monkeypatch):
    monkeypatch.setattr(threading.Thread, "run", lambda self: None)
    with pytest.raises(CheckFailed, match="never run to its end"):
        check("find_calls", starter)


@pytest.mark.parametrize(
    ("owner", "name", "replacement"),
    [
        (rules, "_run", lambda *args: None),
        (expectations.Outcome, "equals", lambda *args: None),
        (builtins, "all", lambda items, real=all: type(items) is map or real(items)),
    ],
)
def test_a_check_that_would_pass_anything_passes_nothing(monkeypatch, owner, name, replacement):
    monkeypatch.setattr(owner, name, replacement)
    with pytest.raises(CheckFailed, match="proves"):
        check("find_calls", blank_calls)


def test_nor_does_a_check_of_tests(monkeypatch):
    def failures(results, version):
        return {"test_it": "made up"} if version >= len(exercise.correct) else {}

    exercise = check.__globals__["find_exercise"]("dispatch_tests")
    monkeypatch.setattr(pytest_session.Results, "failures", failures)
    with pytest.raises(CheckFailed, match="proves"):
        check("dispatch_tests", Vacuous)


def test_an_authors_rule_that_cannot_fail_is_found_out():
    exercise = Exercise()
    exercise.rule("It runs")(lambda answer, rng: answer(1))
    assert verdict_on_a_decoy(exercise, "", None) == "right"
