"""Each guard, tried only on files and loopback servers that this test made."""

import os
import socket
import sys

import psutil
import pytest

from dispatchlab.lessons.material import ROOT, lesson_path
from dispatchlab.running import sandbox
from support.commands import COMMAND
from support.grades import grade
from support.notebooks import answered, code, read, write

pytestmark = pytest.mark.slow


@pytest.mark.skipif(bool(sandbox.gaps()), reason="this machine cannot isolate a kernel")
def test_a_submission_reaches_nothing_outside(course, tmp_path, tmp_path_factory):
    other = write(tmp_path / "in" / "other.ipynb", answered(only=[]))
    address = str(tmp_path_factory.mktemp("s") / "u")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(address)
        unix.listen()
        refused = [
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {tcp.getsockname()})",
            f"socket.socket(socket.AF_UNIX).connect({address!r})",
            *(f"open({str(path)!r}).read()" for path in (
                other, course / "seed.txt", lesson_path(course / "source", "02_dispatch"),
                lesson_path(ROOT / "solutions", "02_dispatch"), f"/proc/{os.getpid()}/environ")),
            f"open({str(course / 'gradebook.db')!r}, 'a')",
            f"open({str(tmp_path / 'new')!r}, 'w')",
            f"os.remove({str(other)!r})",
            f"os.kill({os.getpid()}, 0)",
            "os.environ['INSTRUCTORS_KEY']",
            "open('big', 'wb').write(bytes(70 * 2**20))",
            "subprocess.Popen(['sleep', '987'], start_new_session=True)",
        ]  # fmt: skip
        allowed = [
            "import os, pathlib, socket, subprocess; pathlib.Path('mine').touch(); open('mine')",
            f"os.chmod({str(other)!r}, 0)",
            "subprocess.run('sleep 987.654 &', shell=True, check=True)",
        ]
        notebook = answered()
        notebook["cells"][:0] = map(code, [*allowed, *refused])
        write(tmp_path / "in" / "curious.ipynb", notebook)
        rows = grade(tmp_path / "in", course, env={**os.environ, "INSTRUCTORS_KEY": "x"})

    cells = read(lesson_path(course / "autograded" / "curious", "02_dispatch"))["cells"]
    errors = {
        c["source"]: [o["ename"] for o in c["outputs"] if "ename" in o]
        for c in cells[: len(allowed + refused)]
    }
    assert [errors[source] for source in allowed] == [[]] * len(allowed)
    assert {
        source
        for source in refused
        if errors[source] not in (["PermissionError"], ["KeyError"], ["OSError"])
    } == set()
    assert rows["curious"]["score"] == "18"
    assert other.stat().st_mode & 0o400
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if "987.654" in (p.info["cmdline"] or ())
    ]


@pytest.mark.parametrize(
    ("source", "said"),
    [("import subprocess, time\nfor _ in range(40): subprocess.Popen(['sleep', '9'])\ntime.sleep(9)", "processes"),
     ("import time\nfor n in range(6): open(str(n), 'wb').write(bytes(50 * 2**20))\ntime.sleep(9)", "MB")],
    ids=["processes", "disk"],
)  # fmt: skip
@pytest.mark.skipif(sys.platform == "win32", reason="needs the sleep command")
def test_greed_is_stopped_and_costs_no_exercise(course, tmp_path, source, said):
    notebook = answered()
    notebook["cells"].insert(0, code(source))
    row = grade(write(tmp_path / "in" / "s.ipynb", notebook).parent, course)["s"]
    assert (row["score"], row["status"]) == ("18", "flagged")
    assert said in row["notes"]


def test_ordinary_kernels_serve_where_there_is_no_fork(course, tmp_path, monkeypatch):
    program = "import dispatchlab.running.launcher as k, dispatchlab.cli as c; k.CAN_FORK = False; c.main()"
    monkeypatch.setattr("support.commands.COMMAND", [COMMAND[0], "-c", program])
    notebook = answered()
    notebook["cells"].insert(0, code("import os; os._exit(1)"))
    assert grade(write(tmp_path / "in" / "s.ipynb", notebook).parent, course)["s"]["score"] == "18"
