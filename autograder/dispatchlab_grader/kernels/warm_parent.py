"""A process that loads the imports once, then forks a real, confined kernel for each request.

It reads one JSON request a line, and answers with the kernel's process id. It is never given a
submission, a solution or the seed, so a kernel finds none of them in the memory it inherits.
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

from dispatchlab_grader.kernels import guard, sandbox

_IMPORTS = (
    "ipykernel.kernelapp", "ipykernel.ipkernel", "ipykernel.debugger", "ipykernel.comm",
    "IPython.core.completerlib", "IPython.extensions.storemagic", "tornado.platform.asyncio",
    "IPython.core.oinspect", "IPython.core.debugger", "faulthandler", "importlib.readers",
    "py_landlock", "resource",
    "dispatchlab.agent", "dispatchlab.shop", "dispatchlab.sim", f"{__package__}.headless",
)  # fmt: skip


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    _warm_up(settings["exercises"], settings["imports"])
    readable = sandbox.readable_paths([Path(path) for path in settings["private"]])
    calls = sandbox.call_filter()
    app = _configured_app(settings["options"])
    gc.collect()
    gc.freeze()
    # A kernel lives for about a second, so it need not look for garbage often.
    gc.set_threshold(50_000)
    kernels: set[int] = set()
    # When the grader ends, however it ends, this pipe closes.
    try:
        for line in sys.stdin:
            request = json.loads(line)
            if "end" in request:
                kernels.discard(_end(request["end"]))
            elif pid := os.fork():
                kernels.add(pid)
                print(pid, flush=True)
            else:
                _become_kernel(app, request, readable, calls)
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
    """Use each library once, since much of their cost comes at first use."""
    for name in (*_IMPORTS, *imports):
        importlib.import_module(name)
    from dispatchlab.agent import run_loop
    from dispatchlab.checking import Bug, SuiteExercise
    from dispatchlab.shop import Shop
    from dispatchlab.sim import Simulator, call

    class Tests:
        def test_nothing(self, subject: object) -> None:
            pass

    script: list[Any] = [call("look_up_order", {"order_id": "1042"}), "Done."]
    question = [{"role": "user", "content": "Hi"}]
    run_loop(Simulator(script).openai(), list(question), Shop().tools)
    if "anthropic" in imports:
        claude = Simulator(script).anthropic()
        claude.messages.create(model="simulated", max_tokens=9, messages=question)
    SuiteExercise("", [], "", "subject", [len], [Bug("", "", "", len)]).grade(Tests, "")
    guard.remember(exercises)


def _configured_app(options: list[str]) -> Any:
    """Building the parser of options is a fifth of a kernel's start, so it is done once."""
    from ipykernel.kernelapp import IPKernelApp

    app: Any = IPKernelApp.instance()
    app.parse_command_line(options)
    app.parse_command_line = lambda argv: None
    return app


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
