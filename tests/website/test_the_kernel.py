"""What the site's kernel does in place of threads, processes and the packages that it lacks."""

import inspect
import re

import pytest
from playwright.sync_api import expect

from dispatchlab.sim.fixtures import patterns
from support.browser import chromium
from support.website import ONLY_LOOPBACK, Lite, printed

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-kernel")]

SET_UP = """\
import asyncio, contextlib, queue, re, threading, time
from concurrent.futures import ThreadPoolExecutor
from dispatchlab import check
from dispatchlab.checking.deadline import run_with_deadline"""


@pytest.fixture(scope="module")
def tab(url):
    with chromium(*ONLY_LOOPBACK) as browser:
        lite = Lite(browser.new_page(), url)
        lite.open("02_dispatch/02_dispatch.ipynb")
        lite.page.evaluate(
            "void (testKernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel)"
        )
        lite.execute(SET_UP)
        yield lite


@pytest.fixture
def run(tab):
    return lambda code: printed(tab.execute(code)[0]).strip()


def test_an_endless_answer_ends_at_the_deadline_and_the_kernel_goes_on(run):
    run("kept = 7\ndef find_calls(message):\n    while True:\n        pass")
    said = run('check("find_calls", find_calls)')
    assert "did not finish in time" in said
    assert "In find_calls, line" in said
    assert run("kept") == "7"


ENDLESS = {
    "catches everything": "def job():\n while True:\n  try:\n   while True: pass\n  except: pass",
    "catches it twice": "def job():\n while True:\n  try:\n   while True:\n    try: time.sleep(9)\n    except: continue\n  except: continue",
    "suppresses it": "def job():\n while True:\n  with contextlib.suppress(BaseException):\n   time.sleep(9)",
    "starts again": "def job():\n try:\n  while True: pass\n except BaseException:\n  job(); job()",
    "returns once stopped": "def job():\n try:\n  while True: pass\n finally:\n  return 1",
    "sleeps": "def job(): time.sleep(9999)",
    "waits for an event": "def job(): threading.Event().wait()",
    "awaits for ever": "async def job(): await asyncio.Event().wait()",
    "spins in a task": "async def job():\n while True: await asyncio.sleep(0)",
    "spins in a thread": "def job():\n with ThreadPoolExecutor() as pool: pool.submit(lambda: sum(1 for _ in iter(int, 1))).result()",
    "backtracks": "def job(): re.match('(a+)+$', 'a' * 99 + 'b')",
}  # fmt: skip


@pytest.mark.parametrize("code", ENDLESS.values(), ids=ENDLESS)
def test_every_kind_of_endless_job_is_stopped(run, code):
    run(code)
    assert run("ending = run_with_deadline(job, 0.05); ending.value, bool(ending.stuck_at)") == "(None, True)"  # fmt: skip
    assert run("await asyncio.sleep(0.01, run_with_deadline(lambda: asyncio.sleep(0, 5)).value)") == "5"  # fmt: skip


def test_endless_recursion_is_an_error_and_not_a_crash(run):
    run(
        "def job(): return job()\nclass Deep:\n def __repr__(self): return repr(self)\n def again(self, **given): self.again(**given)"
    )
    for job in (
        "job",
        "lambda: repr(Deep())",
        "lambda: Deep().again(a=1)",
    ):
        assert run(f"type(run_with_deadline({job}).error).__name__") == "'RecursionError'"


def test_threads_run_in_an_order_that_real_ones_could(run):
    code = "ran = []\nwith ThreadPoolExecutor({}) as pool: got = list(pool.map(lambda n: ran.append(n) or n, range(3)))\nran, got"  # fmt: skip
    assert run(code.format(1)) == "([0, 1, 2], [0, 1, 2])"
    assert run(code.format(3)) == "([2, 1, 0], [0, 1, 2])"
    assert run("q = queue.Queue(); threading.Thread(target=q.put, args=(4,)).start(); q.get()") == "4"  # fmt: skip
    assert "one at a time" in run("ThreadPoolExecutor().submit(queue.Queue().get).result()")


def verdict_of(pattern, text):
    try:
        return patterns.search(pattern, text)
    except ValueError:
        return "refused"


def test_patterns_are_read_as_re2_reads_them(run):
    cases = [
        (r"(?=a)", "a"), (r"(a)\1", "aa"), (r"\pL", "é"), (r"\w", "é"), (r"[[:digit:]]", "4"),
        (r"a$", "a\n"), (r"(?m)a$", "a\nb"), (r"(?i)CANCEL \d+", "cancel 1043"), (r"^.$", "😀"),
        (r"a{1001}", "a"), (r"(", ""), (r"(a+)+$", "a" * 99 + "b"), (r"(?P<n>a)\z", "a"),
    ]  # fmt: skip
    run(f"from dispatchlab.sim.fixtures import patterns\n{inspect.getsource(verdict_of)}")
    assert run(f"print([verdict_of(*case) for case in {cases!r}])") == str([verdict_of(*c) for c in cases])  # fmt: skip


def test_pytest_sees_each_edit_and_each_deletion_of_a_file(tab, run):
    for expected, outcome in ((1, "1 passed in"), (2, "1 failed in")):
        run(f"%%writefile test_mine.py\ndef test_one(): assert 1 == {expected}")
        assert outcome in run("!pytest -q test_mine.py")
    tab.page.evaluate("jupyterapp.serviceManager.contents.delete('02_dispatch/test_mine.py')")
    assert run("__import__('os').path.exists('test_mine.py')") == "False"


@pytest.mark.parametrize("command", ["ls", "dispatchlab live", "pytest | head", "python"])
def test_another_command_says_that_it_needs_a_desktop(run, command):
    assert f"`{command}` needs the course on your own computer" in run(f"!{command}")


def test_what_cannot_work_says_why(run):
    assert "not in a browser" in run("from dispatchlab.local_model import local_model; local_model()")  # fmt: skip
    run("from dispatchlab.evals import BOTS, load_cases, run_eval")
    assert "needs real threads" in run("run_eval(BOTS['careful'], load_cases(), timeout=5)")


def test_a_large_package_comes_when_it_is_imported(run):
    assert run("int(__import__('numpy').arange(4).sum())") == "6"


@pytest.mark.parametrize("endless", ["while True: pass", "await asyncio.Event().wait()"])
def test_the_learner_can_interrupt_a_cell(tab, run, endless):
    output = tab.add_and_run(f"print('begun')\n{endless}")
    expect(output).to_contain_text("begun")
    tab.command("notebook:interrupt-kernel")
    expect(output).to_contain_text(re.compile("KeyboardInterrupt|CancelledError"))
    assert run("1 + 1") == "2"


def test_a_crash_of_python_is_reported(tab):
    """It comes last, since it ends the kernel."""
    tab.add_and_run("__import__('json').loads('[' * 10**5)")
    expect(tab.page.get_by_text("Python has crashed")).to_be_visible()
