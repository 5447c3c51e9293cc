"""What a learner sees in a real kernel after edits, interrupts and hangs."""

import time

import pytest

from dispatchlab.lessons.cells import is_code, source_of
from dispatchlab.lessons.material import lesson_names
from support.kernel import kernel_in
from support.notebooks import answered

pytestmark = pytest.mark.slow

SETUP = "from dispatchlab.notebook import *\nfrom dispatchlab.shop import Shop\nimport pathlib, re"


@pytest.fixture
def kernel(tmp_path):
    with kernel_in(tmp_path) as started:
        started.run(SETUP)
        yield started


@pytest.mark.parametrize(
    "shown",
    ["watch(outer)", "be_the_model(outer, {})", "bug_grid('dispatch_tests', Tests)", "replay()"],
)
def test_a_widget_says_when_the_code_behind_it_changes(kernel, shown):
    kernel.run("def inner(): return 1", "a")
    kernel.run("def outer(*call): return inner()\nclass Tests:\n  def test_it(self): outer()", "b")
    kernel.run("check('dispatch', outer)", "c")
    assert "Out of date" not in kernel.run(shown, "d")
    assert "Out of date" not in kernel.run("def inner(): return 1", "a")
    assert "Out of date" not in kernel.run("def other(): return 2", "e")
    assert "Out of date.</b> inner has changed" in kernel.run("def inner(): return 2", "a")
    assert ("Out of date" in kernel.run(shown, "d")) == (shown == "replay()")


def test_a_value_from_a_cell_that_the_learner_added_counts_too(kernel):
    kernel.run("LIMIT = 1", "answer")
    kernel.run("watch(lambda: LIMIT)", "dl-1")
    assert "Out of date" not in kernel.run("LIMIT = 2", "dl-2")
    assert "LIMIT has changed" in kernel.run("LIMIT = 3", "added")


def test_be_the_model_calls_the_latest_code(kernel):
    kernel.run("def dispatch(*call): return 'first'", "a")
    kernel.run("form = be_the_model(dispatch, {}).widget.children[2]", "b")
    kernel.run("def dispatch(*call): return 'second'", "a")
    assert "second" in kernel.run("form.submit({'name': 'f', 'arguments': '{}'})")
    assert "Out of date" in kernel.run("def dispatch(*call): return 'third'", "a")


@pytest.mark.parametrize("lesson", lesson_names())
def test_running_a_lesson_from_the_top_leaves_no_widget_out_of_date(lesson, tmp_path):
    cells = filter(is_code, answered(lesson)["cells"])
    with kernel_in(tmp_path) as kernel:
        said = "\n".join(kernel.run(source_of(cell), cell["id"]) for cell in cells)
    assert "✓" in said
    assert "has changed since" not in said
    assert "'traceback'" not in said


WAITS = "def slow(*given):\n  pathlib.Path('started').touch()\n  while True: __import__('time').sleep(0.01)"


@pytest.mark.parametrize(
    "cell",
    ["check('dispatch', slow)", "watch(slow)", "bug_grid('dispatch_tests', type('T', (), {'test_it': lambda self: slow()}))"],
)  # fmt: skip
def test_an_interrupt_gives_one_sentence_and_the_next_check_works(kernel, tmp_path, cell):
    kernel.run(WAITS)
    messages = kernel.start(cell)
    next(content for kind, content in messages if kind == "display_data")
    while not (tmp_path / "started").exists():
        time.sleep(0.02)
    kernel.manager.interrupt_kernel()
    (error,) = (content for kind, content in messages if kind == "error")
    (sentence,) = error["traceback"]
    assert sentence.endswith("was interrupted, so it has no result.")
    assert "rules hold" in kernel.run("check('to_content', str)")


@pytest.mark.parametrize("stuck", ["re.match('(a+)+$', 'a' * 99 + 'b')", "sum(range(10**18))"])
def test_a_call_that_never_lets_go_is_announced_before_it_starts(kernel, stuck):
    messages = kernel.start(f"check('dispatch', lambda *given: {stuck})")
    notice = next(content for kind, content in messages if kind == "display_data")
    assert "The check of dispatch is still running" in notice["data"]["text/html"]
    assert "Restart Kernel" in notice["data"]["text/html"]
