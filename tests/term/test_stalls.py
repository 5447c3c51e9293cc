"""A mark does not depend on the machine's mood."""

import subprocess
import sys
import time

import psutil
import pytest

from support.commands import COMMAND
from support.downloads import download

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="pauses by signal"),
]

# The first has a deadline of its own, as a lesson's code for timeouts has.
IMPATIENT = "start = time.monotonic(); work(); assert time.monotonic() - start < 4"
PATIENT = "work()"


@pytest.mark.parametrize(
    ("paused", "body", "seconds"),
    [("everything", IMPATIENT, 5), ("the kernel", PATIENT, 5), ("the kernel", PATIENT, 11)],
    ids=["lid", "kernel", "kernel for long"],
)
def test_a_pause_costs_no_mark(room, tmp_path, paused, body, seconds):
    sign = tmp_path / "is running"
    answer = f"""
import os, time
def work():
    open({str(sign)!r}, "w").write(str(os.getpid()))
    for _ in range(10):
        time.sleep(0.1)
def ps1():
    {body}
    return 4
"""
    source = download(tmp_path / "in", {"ada.ipynb": room.work(4, ps1=answer)})
    options = ["--course", room.folder, "--timeout", "2", "--no-isolation"]
    grader = psutil.Popen([*COMMAND, "grade", source, *options], stdout=subprocess.DEVNULL)
    while not (sign.exists() and sign.read_text()) and grader.poll() is None:
        time.sleep(0.02)
    stopped = [psutil.Process(int(sign.read_text())), *([grader] if paused == "everything" else [])]
    for process in stopped:
        process.suspend()
    time.sleep(seconds)
    for process in filter(psutil.Process.is_running, stopped):
        process.resume()
    assert grader.wait() == 0
    assert room.mark("ada") == ("4", "graded")
