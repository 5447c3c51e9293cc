"""Runs a learner's code, right or wrong, and hands the result to a widget."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dispatchlab.checking import SuiteExercise, show
from dispatchlab.checking.blame import describe_error, describe_failure
from dispatchlab.checking.capture import captured
from dispatchlab.checking.deadline import Ending, run_with_deadline
from dispatchlab.checking.report import VISIBLE_SEED
from dispatchlab.errors import InputError
from dispatchlab.lessons.catalogue import find_exercise, find_question
from dispatchlab.lessons.run_order import what_to_run_first
from dispatchlab.notebook.freshness import Basis, following, latest
from dispatchlab.notebook.waiting import running
from dispatchlab.starters import is_starter
from dispatchlab.transcript import Reply, Step, ToolCall, Transcript, snapshot

if TYPE_CHECKING:
    from dispatchlab.widgets.be_the_model import BeTheModel
    from dispatchlab.widgets.bug_grid import BugGrid
    from dispatchlab.widgets.predict import Predict
    from dispatchlab.widgets.stepper import Stepper

SECONDS = 4
NOT_ATTEMPTED = "This runs on your own code. Write the exercise above, then run this cell again."


def watch(run: Callable[[], object]) -> "Stepper":
    """Call `run`, which may be async, and step through what it did. It never raises."""
    from dispatchlab.widgets.stepper import Stepper

    with running("This run"):
        transcript = _recorded(run, Transcript())
    if [step.kind for step in transcript.steps] == ["answer"]:
        # With no conversation, there is only a value to show.
        return following(Stepper(Transcript(), transcript.steps[0].text))
    return following(Stepper(transcript, NOT_ATTEMPTED))


def predict(name: str) -> "Predict":
    """Pause a run, and ask what happens next."""
    from dispatchlab.widgets.predict import Predict

    question = find_question(name)
    with running("This question's run"):
        return Predict(question, _recorded(question.run, Transcript()))


def be_the_model(
    dispatcher: Callable[[str, str, Any], object],
    registry: Mapping[str, Callable[..., object]],
    name: str = "look_up_order",
    arguments: str = '{"order_id": "1042"}',
    *,
    refusals: tuple[type[Exception], ...] = (ValueError,),
) -> "BeTheModel":
    """Type a call, and see what `dispatcher(name, arguments, registry)` makes of it.

    The dispatcher refuses a call by raising one of `refusals`, which is not drawn as a crash.
    """
    from dispatchlab.widgets.be_the_model import BeTheModel

    basis, current = Basis(), latest(dispatcher)

    def send(name: str, arguments: str) -> Transcript:
        transcript = Transcript()
        call = ToolCall("call_1", name, arguments)
        transcript.add_reply(Reply(calls=[call]), {"name": name, "arguments": arguments})

        def last_step(run: Ending) -> Step:
            last, error = transcript.steps[-1], run.error
            if error and last.kind == "return" and last.text == f"raised {error!r}":
                return Step("raise", f"The tool's own {describe_error(error)}")
            if isinstance(error, refusals) and last.kind == "call":
                return Step("refusal", describe_error(error), call_ids=[call.id])
            return _crash(run)

        steps = _recorded(lambda: current()(name, arguments, registry), transcript, last_step).steps
        return Transcript([replace(s, kind="result") if s.kind == "answer" else s for s in steps])

    def follow_again() -> None:
        following(view, basis.renewed())

    with running("This call"):
        view = BeTheModel(send, list(registry), name, arguments, NOT_ATTEMPTED, follow_again)
    return following(view, basis)


def bug_grid(exercise_id: str, tests: type) -> "BugGrid":
    """Run each of the learner's tests against each correct version and each seeded bug."""
    from dispatchlab.widgets.bug_grid import BugGrid, Row

    exercise = find_exercise(exercise_id)
    if not isinstance(exercise, SuiteExercise):
        raise InputError(f"The exercise {exercise_id!r} does not ask for tests.")
    with running(f"The bug grid of {exercise_id}"):
        results = exercise.run(tests, VISIBLE_SEED)
    if results.is_starter:
        return following(BugGrid([], [], NOT_ATTEMPTED))
    labels = [(f"Correct version {n + 1}", False) for n in range(len(exercise.correct))]
    labels += [(bug.description, True) for bug in exercise.bugs]
    rows = [
        Row(label, is_bug, [test in results.failures(number) for test in results.outcomes])
        for number, (label, is_bug) in enumerate(labels)
    ]
    problem = _with_advice(exercise.problem_on_correct_code(results) or "", given_only=True)
    return following(BugGrid(list(results.outcomes), [] if results.problem else rows, problem))


def _crash(run: Ending) -> Step:
    return Step("crash", _with_advice(describe_failure(run)), failed=True)


def _recorded(
    job: Callable[[], object], transcript: Transcript, last_step: Callable[[Ending], Step] = _crash
) -> Transcript:
    """Give the steps of a run, or none if it stopped at an exercise's starter.

    `last_step` describes a run that did not return.
    """
    with transcript.recording(), captured():
        run = run_with_deadline(job, SECONDS)
    steps = list(transcript.steps)
    if is_starter(run.error):
        return Transcript()
    if run.error is None and run.stuck_at is None:
        text = run.value if isinstance(run.value, str) else show(run.value)
        steps.append(Step("answer", text, snapshot(run.value)))
    elif not (steps and steps[-1].kind == "rejected" and hasattr(run.error, "status_code")):
        steps.append(last_step(run))
    return Transcript(steps)


def _with_advice(problem: str, *, given_only: bool = False) -> str:
    return f"{problem}\n{what_to_run_first(problem, given_only=given_only)}".strip()
