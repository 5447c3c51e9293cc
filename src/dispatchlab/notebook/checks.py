"""Checking an answer, and help when it is wrong."""

import os
import textwrap
from collections import Counter
from contextvars import copy_context

from dispatchlab.checking import Exercise, SuiteExercise
from dispatchlab.checking.capture import captured, ipython
from dispatchlab.checking.control import NO_PROOF, verdict_on_a_decoy
from dispatchlab.checking.expectations import shows_attempts
from dispatchlab.checking.report import (
    RECEIPT_TYPE,
    RECEIPTS_VARIABLE,
    REPLAY_VARIABLE,
    VISIBLE_SEED,
    CheckFailed,
    NotAttempted,
    Report,
    Status,
    hidden_seed,
)
from dispatchlab.errors import InputError
from dispatchlab.lessons.catalogue import find_exercise, lesson_of
from dispatchlab.lessons.run_order import what_to_run_first
from dispatchlab.notebook import replays
from dispatchlab.notebook.waiting import running

_Verdicts = tuple[Report, Status | None]

_hints_given: Counter[str] = Counter()
_last_suite: dict[tuple[object, ...], _Verdicts] = {}


def check(
    exercise_id: str, answer: object, *, part: str | None = None, hidden: bool = False
) -> None:
    """Hold an answer to its exercise's rules, and raise an `AssertionError` unless all hold.

    `part` picks the rules of one grade cell. `hidden` draws other inputs, from `DISPATCHLAB_SEED`.
    """
    exercise = find_exercise(exercise_id)
    if part is not None and part not in exercise.parts:
        raise InputError(f"The exercise {exercise_id!r} has no part {part!r}.")
    token = os.environ.get(RECEIPTS_VARIABLE)
    for_replay = not token or REPLAY_VARIABLE in os.environ
    replays.forget()
    try:
        with running(f"The check of {exercise_id}"):
            if isinstance(exercise, SuiteExercise):
                report, control = _verdicts_on_a_suite(exercise, answer, part, token)
            else:
                seed = hidden_seed() if hidden else VISIBLE_SEED
                report, control = _verdicts(exercise, answer, seed, part, for_replay=for_replay)
    except KeyboardInterrupt:
        replays.clear()
        raise
    if for_replay:
        replays.remember(report, answer, is_a_suite=isinstance(exercise, SuiteExercise))
    if token and (shell := ipython()):
        receipt = report.receipt() | {"control": control, "token": token}
        shell.display_pub.publish({RECEIPT_TYPE: receipt})
    if control not in (None, "wrong"):
        raise CheckFailed(_wrapped(f"✗ {exercise_id}: {NO_PROOF}"), report)
    if control == "wrong":
        print(report.text() + (" on other inputs too" if hidden else ""))
        return
    offers = (
        ["replay() steps through this run."] if report.attempted and report.transcript.steps else []
    )
    if isinstance(exercise, SuiteExercise) and report.attempted:
        offers.append("The bug grid shows each test against each bug.")
    given, total = _hints_given[exercise_id], len(exercise.hints)
    if given < total:
        offers.append(f'hint("{exercise_id}") gives hint {given + 1} of {total}.')
    if advice := what_to_run_first(report.text(), given_only=True):
        offers = [advice.replace("\n", "\n  ")]
    failure = CheckFailed if report.attempted else NotAttempted
    raise failure(f"{report.text()}\n\n  {' '.join(offers)}".rstrip(), report)


def _verdicts(
    exercise: Exercise | SuiteExercise,
    answer: object,
    seed: str,
    part: str | None,
    *,
    for_replay: bool = False,
) -> _Verdicts:
    """Grade an answer and, if it passes, a decoy."""
    # Between two rules, a warning about an earlier answer's garbage could still reach stderr.
    with captured():
        context = copy_context()
        context.run(shows_attempts.set, for_replay)
        report = context.run(exercise.grade, answer, seed, part)
        control = verdict_on_a_decoy(exercise, seed, part) if report.status == "right" else None
    return report, control


def _verdicts_on_a_suite(
    exercise: SuiteExercise, answer: object, part: str | None, token: str | None
) -> _Verdicts:
    """Grade a class of tests, but only once in a cell that the class grader runs.

    A suite has no inputs to hide, only the order of the versions. So its visible check uses the
    private order too, and its hidden check would be the very same run.
    """
    occasion = token, exercise.id, part, id(answer)
    if not token or occasion not in _last_suite:
        _last_suite.clear()
        _last_suite[occasion] = _verdicts(exercise, answer, hidden_seed(), part)
    return _last_suite[occasion]


def hint(exercise_id: str) -> None:
    """Print the next hint, below those already given."""
    hints = find_exercise(exercise_id).hints
    _hints_given[exercise_id] = given = min(_hints_given[exercise_id] + 1, len(hints))
    for number, text in enumerate(hints[:given], start=1):
        print(_wrapped(f"Hint {number} of {len(hints)}: {text}"), end="\n\n")
    if not hints:
        print("This exercise has no hints.")
    elif given < len(hints):
        print("Run this again for the next hint.")
    elif _solutions_are_on() and lesson_of(exercise_id).solution(exercise_id):
        print(f'That was the last hint. If you are still stuck: solution("{exercise_id}")')


def solution(exercise_id: str) -> None:
    """Print the course's answer and why it is written so, once every hint has been read."""
    exercise = find_exercise(exercise_id)
    if not _solutions_are_on():
        print("Your instructor has turned solutions off for this course.")
    elif (answer := lesson_of(exercise_id).solution(exercise_id)) is None:
        print("This lesson was handed out without its solutions.")
    elif left := len(exercise.hints) - _hints_given[exercise_id]:
        print(f'Try the hints first: hint("{exercise_id}") has {left} more for you.')
    else:
        print(answer)
        if exercise.why:
            print(f"\n{_wrapped(f'Why: {exercise.why}')}")


def _solutions_are_on() -> bool:
    return os.environ.get("DISPATCHLAB_SOLUTIONS") != "off"


def _wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, 88) for line in text.splitlines())
