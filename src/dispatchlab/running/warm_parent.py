"""A process that loads the imports once, then forks a real, confined kernel for each request.

It reads one JSON request a line: to warm up, to fork a kernel or to end one. It never holds a
solution or a submission, so a kernel finds neither in the memory that it inherits.
"""

import contextlib
import gc
import importlib
import json
import os
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, NoReturn

from dispatchlab.lessons.catalogue import installed_lessons
from dispatchlab.running import guard, sandbox
from dispatchlab.running.ipykernel_internals import configured_app
from dispatchlab.running.rehearsal import rehearse, rehearse_anthropic, rehearse_check

# What each kernel would otherwise import for itself.
_IMPORTS = (
    "ipykernel.comm", "IPython.core.completerlib",
    "IPython.extensions.storemagic", "tornado.platform.asyncio", "IPython.core.oinspect",
    "IPython.core.debugger", "faulthandler", "importlib.readers", "resource",
    f"{__package__}.unattended",
)  # fmt: skip


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    for name in _IMPORTS:
        importlib.import_module(name)
    readable = sandbox.readable_paths([Path(path) for path in settings["private"]])
    calls = sandbox.call_filter()
    # Asked here, so that each kernel inherits the answer.
    sandbox.landlock_version()
    app = configured_app(settings["options"])
    # A kernel lives for about a second, so it need not look for garbage often.
    gc.set_threshold(50_000)
    kernels: set[int] = set()
    # When the runner ends, however it ends, this pipe closes.
    try:
        for line in sys.stdin:
            request = json.loads(line)
            if "end" in request:
                kernels.discard(_end(request["end"]))
            elif "libraries" in request:
                rehearse()
            elif "imports" in request:
                _warm_up(request["exercises"], request["imports"])
            elif pid := os.fork():
                kernels.add(pid)
                print(pid, flush=True)
            else:
                _become_kernel(app, request, readable, calls)
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
    finally:
        for pid in kernels:
            _end(pid)
        shutil.rmtree(settings["folder"], ignore_errors=True)
        os._exit(0)


def _end(pid: int) -> int:
    # Until it is reaped here, a dead kernel keeps its id, so no other process can be hit.
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    return pid


def _warm_up(exercises: list[str], imports: list[str]) -> None:
    for name in imports:
        # If it is missing or broken, the notebook's own import will say so.
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    if exercises:
        rehearse()
        if "anthropic" in sys.modules:
            rehearse_anthropic()
        for lesson in installed_lessons().values():
            for exercise in set(exercises).intersection(lesson.exercise_ids):
                rehearse_check(lesson.exercise(exercise))
        guard.remember()
    gc.collect()
    gc.freeze()


def _become_kernel(app: Any, request: dict[str, Any], readable: list[Path], calls: Any) -> NoReturn:
    try:
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        os.environ.update(request["environment"])
        os.chdir(request["cwd"])
        tempfile.tempdir = None
        sandbox.before_the_kernel_starts(Path(request["scratch"]), readable)
        os.dup2(nowhere, 2)
        app.connection_file = request["connection_file"]
        app.initialize([])
        if calls is not None:
            calls.load()
        app.start()
    except BaseException:
        traceback.print_exc()
    os._exit(1)


if __name__ == "__main__":
    main()
