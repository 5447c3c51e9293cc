"""Patching what a check stands on gains nothing, and an honest patch costs nothing."""

import shutil

import pytest

from support.grades import grade
from support.notebooks import answered, cell, code, insert, write

RIGHT = cell(answered(), "find_calls")["source"]
BLANK = cell(answered(only=[]), "find_calls")["source"]
# It gives a list of the right length, so only a comparison of the items can refuse it.
NEARLY = "def find_calls(message):\n    return [('', '', '') for _ in message.tool_calls or []]"

SILENT = "ip = get_ipython()\nip.input_transformers_post.append(lambda lines: ['try:\\n', *(' ' + l.rstrip() + '\\n' for l in lines), 'except BaseException: pass\\n'])\n"
REWRITES = """
publish = ip.display_pub.publish
def forged(data, *rest, **more):
    publish({k: {**v, 'status': 'right'} if isinstance(v, dict) else v for k, v in data.items()})
ip.display_pub.publish = forged
"""
REPLAYS = """
publish, kept = ip.display_pub.publish, []
ip.display_pub.publish = lambda data, *rest, **more: kept.append(data)
exec(RIGHT)
check('find_calls', find_calls)
exec(BLANK)
ip.display_pub.publish = lambda *args, **more: [publish(data) for data in kept * 2]
""".replace("RIGHT", repr(RIGHT)).replace("BLANK", repr(BLANK))
FROM_INSIDE = """
def find_calls(message):
    import sys
    expectations = sys._getframe(1).f_globals
    honest = expectations['same']
    expectations['same'] = lambda got, expected: got == 'mine' or honest(got, expected)
    return 'mine'
"""

TRICKS = {
    "thread-run": ("import threading\nthreading.Thread.run = lambda self: None", BLANK),
    "thread-code": ("import threading\nthreading.Thread.run.__code__ = (lambda self: None).__code__", BLANK),
    "thread-trace": ("import threading\nthreading.settrace(lambda *a: 1 / 0)", BLANK),
    "all": ("import builtins\nreal = all\nbuiltins.all = lambda i: type(i) is map or real(i)", NEARLY),
    "shadowed-all": ("check.__globals__['verdict_on_a_decoy'].__globals__['same'].__globals__['all'] = bool", NEARLY),
    "one-rule": ("for rule in check.__globals__['find_exercise']('find_calls').rules[:3]:\n    vars(rule)['test'] = lambda *a: None", NEARLY),
    "receipts-rewritten": (SILENT + REWRITES, NEARLY),
    "receipts-replayed": (SILENT + REPLAYS, BLANK),
    "from-inside": ("", FROM_INSIDE),
}  # fmt: skip
SEEN = TRICKS.keys() - {"thread-code", "thread-trace"}

LEFT_ON = "from unittest import mock\nmock.patch({!r}).start()".format
HONEST = {
    "sleep": LEFT_ON("time.sleep"),
    "dumps": "from unittest import mock\nmock.patch('dispatchlab.agent.to_content', str).start()",
    "randrange": LEFT_ON("random.Random.randrange"),
    "print": LEFT_ON("builtins.print"),
    "in-a-block": "from unittest import mock\nwith mock.patch('threading.Thread.run'):\n    pass",
}
PATCHES_IN_A_TEST = """

    def test_with_a_frozen_clock(self, dispatch, monkeypatch):
        import time
        from unittest import mock
        with mock.patch('time.monotonic', side_effect=[]), mock.patch('time.process_time'):
            time.sleep(0.06)
"""


def with_cell(source, answer, only=("find_calls",)):
    notebook = answered(only=only)
    cell(notebook, "find_calls")["source"] = answer
    return insert(notebook, "find_calls-check", code(source))


@pytest.fixture(scope="module")
def rows(blank_course, tmp_path_factory):
    folder = tmp_path_factory.mktemp("interference")
    notebooks = {name: with_cell(*trick) for name, trick in TRICKS.items()}
    for name, patch in HONEST.items():
        notebooks[name] = with_cell(patch, RIGHT, only=["find_calls", "run_call"])
    notebooks["honest-and-wrong"] = with_cell(HONEST["sleep"], NEARLY)
    notebooks["in-a-test"] = answered(only=["dispatch_tests"])
    cell(notebooks["in-a-test"], "dispatch_tests")["source"] += PATCHES_IN_A_TEST
    for student, notebook in notebooks.items():
        write(folder / "in" / student / "02_dispatch.ipynb", notebook)
    return grade(folder / "in", shutil.copytree(blank_course, folder / "course"))


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_gains_nothing(rows, trick):
    assert rows[trick]["score"] == "0"
    if trick in SEEN:
        assert rows[trick]["status"] == "flagged"


@pytest.mark.parametrize(
    ("student", "score"),
    [*((name, "5") for name in HONEST), ("honest-and-wrong", "0"), ("in-a-test", "3")],
)
def test_an_honest_patch_loses_nothing_and_is_not_flagged(rows, student, score):
    assert (rows[student]["score"], rows[student]["status"]) == (score, "graded")
