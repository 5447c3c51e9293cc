"""A cell's `!command` in a browser, which has no shell. It runs the few that the lessons use."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

from dispatchlab.tab import page
from dispatchlab.tab.programs import run_python

COMMANDS = ("reset", "status", "export", "restore", "init", "update")
_CHANGE_NOTEBOOKS = ("reset", "restore", "init", "update")
NO_SHELL = (
    "A browser has no shell, so `{command}` needs the course on your own computer. Here, a line "
    "that starts with ! can run cd, python, pytest, and dispatchlab " + ", ".join(COMMANDS) + "."
)


def install(shell: Any) -> None:
    def system(line: str) -> None:
        # IPython expands {name} from the frame that it is told of, which is the cell's.
        shell.user_ns["_exit_code"] = run_line(shell.var_expand(line, depth=1))

    shell.system = system


def run_line(line: str) -> int:
    """Run commands that are joined by `&&`, until one fails. Give the last one's exit code."""
    folder = Path.cwd()
    for command in line.split("&&"):
        match shlex.split(command, comments=True):
            case ["cd", place] if (folder / place).is_dir():
                folder, code = folder / place, 0
            case ["cd", place]:
                code = _failure(f"cd: there is no folder {place}")
            case words if (arguments := _for_python(words)) is not None:
                code = _run(arguments, folder)
            case _:
                code = _failure(NO_SHELL.format(command=command.strip()))
        if code:
            return code
    return 0


def _for_python(words: list[str]) -> list[str] | None:
    """Give the arguments with which Python does a command's work, or None if it cannot."""
    if any(word[:1] in ("|", ">", "<", ";") for word in words):
        return None
    match words:
        case ["pytest", *rest]:
            return ["-m", "pytest", *rest]
        case ["dispatchlab", command, *rest] if command in (*COMMANDS, "--version", "--help"):
            return ["-m", "dispatchlab", command, *rest]
        case [python, "-m", "dispatchlab", *rest] if _is_python(python):
            return _for_python(["dispatchlab", *rest])
        case [python, "-m", _, *_] if _is_python(python):
            return words[1:]
        case [python, script, *_] if _is_python(python) and script.endswith(".py"):
            return words[1:]
    return None


def _is_python(program: str) -> bool:
    return program in ("python", "python3", sys.executable)


def _run(arguments: list[str], folder: Path) -> int:
    page.ask("saveAll")
    # With this variable, a command knows that Run All might repeat it.
    code, output = run_python(arguments, folder, {"JPY_PARENT_PID": str(os.getpid())})
    if arguments[:2] == ["-m", "dispatchlab"] and arguments[2] in _CHANGE_NOTEBOOKS:
        # The cell's own notebook may be loaded afresh, which takes its output away.
        page.ask("tell", output)
    print(output, end="")
    return code


def _failure(message: str) -> int:
    print(message, file=sys.stderr)
    return 1
