"""Each part of CPython on which we rely, so that an upgrade says which one has moved."""

import contextlib
import gc
import importlib
import platform
import subprocess
import sys
import threading

import pytest

from dispatchlab.checking import cpython_internals as internals
from dispatchlab.interrupting import raise_in_thread


@contextlib.contextmanager
def relying_on(name):
    try:
        yield
    except Exception as error:
        version = platform.python_version()
        pytest.fail(f"CPython {version} has changed {name}. Update checking/cpython_internals.py. {error!r}")  # fmt: skip


@pytest.fixture
def busy():
    """A thread that runs Python code until it is interrupted or the test ends."""
    started, finished = threading.Event(), threading.Event()

    def spin():
        with contextlib.suppress(InterruptedError):
            started.set()
            while not finished.is_set():
                pass

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    started.wait()
    yield thread
    finished.set()
    thread.join()


def test_a_functions_code_can_be_swapped_and_put_back():
    def function():
        return "own"

    with relying_on("function.__code__"):
        original = internals.code_of(function)
        internals.set_code(function, internals.code_of(lambda: "other"))
        assert function() == "other"
        internals.set_code(function, original)
        assert function() == "own"


def test_code_can_be_fitted_to_a_closure():
    word = "own"

    def closure():
        return word

    with relying_on("code.co_freevars"):
        code = internals.fitted_to(closure, internals.code_of(lambda: "other"))
        internals.set_code(closure, code)
        assert closure() == "other"


def test_another_threads_frame_can_be_seen(busy):
    with relying_on("sys._current_frames"):
        stack = internals.stack_of(busy.ident)
        assert "spin" in [frame.f_code.co_name for frame, _ in stack]


def test_no_garbage_is_collected_while_another_threads_frames_are_read(busy, monkeypatch):
    def walk(frame):
        yield gc.isenabled()

    monkeypatch.setattr(internals, "walk_stack", walk)
    assert internals.stack_of(busy.ident) == [False]
    assert gc.isenabled()


def test_an_exception_can_be_raised_in_another_thread(busy):
    with relying_on("ctypes.pythonapi.PyThreadState_SetAsyncExc"):
        raise_in_thread(busy.ident, InterruptedError)
        busy.join(5)
        assert not busy.is_alive()


def test_an_import_can_be_told_from_its_frames(tmp_path, monkeypatch):
    source = "import inspect\nhere = inspect.currentframe()\ncaller = here.f_back\n"
    (tmp_path / "being_imported.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("being_imported")
    del sys.modules["being_imported"]
    with relying_on("importlib._bootstrap"):
        assert internals.is_import_machinery(module.caller)
        assert not internals.is_import_machinery(module.here)


def test_a_job_that_ends_in_time_needs_no_ctypes():
    program = (
        "import sys; sys.modules['ctypes'] = None\n"
        "from dispatchlab.checking.deadline import run_with_deadline\n"
        "assert run_with_deadline(lambda: 7).value == 7"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
