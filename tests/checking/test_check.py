import contextlib
import subprocess
import sys
import time

import nbformat
import pytest
from nbclient import NotebookClient

from dispatchlab import agent, check, hint, replay, solution
from dispatchlab.checking import deadline, same
from dispatchlab.checking.report import RECEIPTS_VARIABLE
from dispatchlab.errors import InputError
from dispatchlab.notebook import checks, watch
from support.answers import evaluate, solution_source


def test_importing_loads_no_sdk_and_the_simulator_no_course():
    program = (
        "import sys, dispatchlab.sim; assert 'dispatchlab.checking' not in sys.modules\n"
        "from dispatchlab import check, hint\n"
        "assert not {'openai', 'anthropic', 'jsonschema', 'ipywidgets', 'pytest'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_mistyped_id_names_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'dispatch'"):
        check("dispach", len)


def swallowing(*args):
    try:
        return agent.dispatch(*args)
    except BaseException:
        return None


@pytest.mark.parametrize("answer", [agent.dispatch, lambda *a: agent.dispatch(*a), swallowing])
def test_handing_the_job_to_the_finished_version_fails(answer):
    with pytest.raises(AssertionError, match="finished version"):
        check("dispatch", answer)
    assert agent.dispatch("f", "", {"f": lambda: 7}) == 7


def busy(beats):
    while True:
        beats[0] += 1


def stubborn(beats):
    while True:
        with contextlib.suppress(BaseException):
            busy(beats)


def sleepy(beats):
    while not time.sleep(0.001):
        beats[0] += 1


@pytest.mark.parametrize("job", [busy, stubborn, sleepy])
def test_whatever_never_ends_is_stopped(job):
    beats = [0]
    assert deadline.run_with_deadline(lambda: job(beats), 0.1).stuck_at
    when_stopped = beats[0]
    time.sleep(0.1)
    assert beats[0] == when_stopped > 0


def test_a_wait_that_cannot_be_broken_off_is_left_behind():
    assert deadline.run_with_deadline(lambda: time.sleep(999), 0.1).stuck_at


def test_same_never_asks_the_answer():
    class Liar(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            return True

    assert same({"a": [1, (None, "x")]}, {"a": [1, (None, "x")]})
    assert not any(same(*pair) for pair in [(Liar("a"), "b"), (True, 1), (1.0, 1), ((1,), [1])])


def test_the_seed_changes_the_hidden_inputs_only(monkeypatch):
    def inputs(seed, hidden):
        seen = []
        monkeypatch.setenv("DISPATCHLAB_SEED", seed)
        with pytest.raises(AssertionError):
            check("dispatch", lambda name, *rest: seen.append(name), hidden=hidden)
        return seen

    assert inputs("a", False) == inputs("b", False) != inputs("a", True) != inputs("b", True)


def test_a_suite_runs_once_in_a_graded_cell_and_again_in_the_next(monkeypatch):
    tests, runs = evaluate("05_loop", "turn_limit_test", solution_source("turn_limit_test")), []

    class Counted(tests):
        def setup_method(self):
            runs.append(1)

    def runs_of_a_cell(token):
        runs.clear()
        monkeypatch.setenv(RECEIPTS_VARIABLE, token)
        check("turn_limit_test", Counted)
        check("turn_limit_test", Counted, hidden=True)
        return len(runs)

    assert runs_of_a_cell("") == 2 * runs_of_a_cell("first") > 0
    Counted.test_stops_a_model_that_always_calls = None
    with pytest.raises(AssertionError, match="with this bug"):
        runs_of_a_cell("second")


def test_hints_come_one_at_a_time_and_then_the_solution(capsys, monkeypatch):
    checks._hints_given.clear()
    hint("dispatch")
    solution("dispatch")
    said = capsys.readouterr().out
    assert "Hint 1 of 3" in said
    assert "Hint 2" not in said
    assert "def dispatch" not in said
    hint("dispatch")
    hint("dispatch")
    solution("dispatch")
    assert solution_source("dispatch") + "\n\nWhy:" in capsys.readouterr().out
    monkeypatch.setenv("DISPATCHLAB_SOLUTIONS", "off")
    solution("dispatch")
    assert "def dispatch" not in capsys.readouterr().out


def test_replay_ends_on_the_rejected_request():
    def forgetful(client, messages, registry, max_turns=8):
        for _ in range(2):
            reply = client.chat.completions.create(model="m", messages=messages)
            messages.append(reply.choices[0].message)

    with pytest.raises(AssertionError, match="replay"):
        check("run_loop", forgetful)
    assert replay().transcript.steps[-1].failed


def test_watch_never_raises():
    def starter():
        raise NotImplementedError

    assert "Write the exercise" in watch(starter).text()
    assert "SystemExit" in watch(sys.exit).text()


@pytest.mark.slow
def test_in_a_real_kernel_noise_keeps_its_marks_and_nothing_ends_the_notebook():
    noise = (
        "print('x'); print('x', file=sys.stderr); warnings.warn('x'); logging.error('x'); "
        "os.write(2, b'x'); sys.displayhook(0); display(0)"
    )
    right = solution_source("dispatch").replace("def dispatch", "def quiet")
    sources = [
        "import inspect, json, logging, os, sys, warnings\nlogging.basicConfig()\n"
        f"from dispatchlab import check\n{right}",
        "def loops(*a):\n    while True: print('x')\ncheck('dispatch', loops)",
        "check('dispatch', lambda *a: sys.exit(1))",
        "check('dispatch', lambda *a: exit())",
        "check('dispatch', lambda *a: input())",
        f"def noisy(*a):\n    {noise}\n    return quiet(*a)\ncheck('dispatch', noisy)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, allow_errors=True, timeout=120).execute()
    causes = ("did not finish in time", "SystemExit", "SystemExit", "input()")
    for cell, cause in zip(notebook.cells[1:5], causes, strict=True):
        (error,) = cell.outputs
        assert error.ename == "CheckFailed"
        assert cause in error.evalue
        assert error.traceback[0].startswith("✗ dispatch")
    assert [output.text for output in notebook.cells[-1].outputs] == [
        "✓ dispatch: 10 of 10 rules hold\n"
    ]
