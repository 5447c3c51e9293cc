"""Runs inside a new kernel, and sets it up for a notebook that nobody is watching."""

import os
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from dispatchlab.checking.blame import CHECKS_FOLDER
from dispatchlab.checking.capture import ipython
from dispatchlab.running import guard


def prepare(exercises: Sequence[str]) -> None:
    shell = ipython()
    if exercises:
        # An instructor's checks may import the lesson's own modules, but none may hide a package.
        own_modules = [os.getcwd()] if os.path.isdir(CHECKS_FOLDER) else []
        sys.path.extend(own_modules)
        guard.start(exercises)
        sys.path[:] = [entry for entry in sys.path if entry not in own_modules]
    _import_from_the_working_folder()
    # exit() would end the kernel a moment later, in some other cell.
    shell.ask_exit = sys.exit
    shell.system = lambda command: _run_command(shell, command)
    for installer in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(_no_installs, magic_name=installer)
    streams: dict[str, Any] = {"stdout": sys.stdout, "stderr": sys.stderr}
    for stream in streams.values():
        shell.events.register("pre_run_cell", lambda info, stream=stream: stream.begin_cell())
    # ipykernel cannot answer for a cell that leaves it without its streams.
    shell.events.register("post_execute", lambda: vars(sys).update(streams))
    # Every forked kernel would otherwise draw the same "random" numbers.
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()


def _import_from_the_working_folder() -> None:
    """Put the folder where IPython does: after the standard library, before other packages."""
    packages = (n for n, entry in enumerate(sys.path) if entry.endswith("-packages"))
    sys.path.insert(next(packages, 0), "")
    # A file such as click.py must win over a package that was loaded only to save time.
    local = {name.removesuffix(".py") for name in os.listdir() if _is_importable(name)}
    shadowed = local - sys.stdlib_module_names - {"dispatchlab", "__main__"}
    # Reading every module's name would copy much of a fork's memory.
    if shadowed:
        for name in [name for name in sys.modules if name.partition(".")[0] in shadowed]:
            del sys.modules[name]


def _is_importable(name: str) -> bool:
    return name.endswith(".py") or os.path.isfile(os.path.join(name, "__init__.py"))


def _run_command(shell: Any, command: str) -> None:
    """Run `!command` through a pipe, since a confined kernel cannot open a terminal."""
    # IPython expands $name from the frame that it is told of, which is the cell's.
    expanded = shell.var_expand(command, depth=2)
    with subprocess.Popen(
        expanded,
        shell=True,
        executable="/bin/bash" if os.path.exists("/bin/bash") else None,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            print(line, end="")
    shell.user_ns["_exit_code"] = process.returncode


def _no_installs(line: str) -> None:
    print("Nothing is installed during grading.")
