"""Starts kernels: forked from a warm parent on Linux, and ordinary ones elsewhere."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import psutil
import zmq
import zmq.asyncio
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

import dispatchlab
import dispatchlab_grader
from dispatchlab.errors import InputError
from dispatchlab_grader.kernels import limits

CAN_FORK = sys.platform == "linux"
_KERNEL_OPTIONS = (
    "--HistoryManager.enabled=False", "--InteractiveShell.colors=nocolor",
    "--InteractiveShell.xmode=Minimal", "--IPKernelApp.capture_fd_output=False",
    f"--IPKernelApp.kernel_class={__package__}.headless.Kernel",
    f"--IPKernelApp.outstream_class={__package__}.headless.Stream",
)  # fmt: skip


def clean_environment(home: Path) -> dict[str, str]:
    """Nothing of the instructor's, which may hold keys."""
    packages = {str(Path(str(p.__file__)).parents[1]) for p in (dispatchlab, dispatchlab_grader)}
    inherited = ("SYSTEMROOT", "LD_LIBRARY_PATH")
    return {
        **{name: os.environ[name] for name in inherited if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(home)),
        **dict.fromkeys(("PIP_NO_INDEX", "PIP_DRY_RUN", "PYTHONUTF8", "OPENBLAS_NUM_THREADS"), "1"),
        "IPYTHONDIR": str(home / ".ipython"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join(sorted(packages)),
        "NBGRADER_EXECUTION": "autograde",
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",
    }


class WarmParent:
    def __init__(self, home: Path, settings: dict[str, Any]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "dispatchlab_grader.kernels.warm_parent"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=home,
            env=clean_environment(home), start_new_session=True,
        )  # fmt: skip
        self._turn = asyncio.Lock()
        self.tell(settings)

    def tell(self, request: dict[str, Any]) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(request), file=self._process.stdin, flush=True)

    async def fork(self, request: dict[str, Any]) -> int:
        assert self._process.stdout is not None
        async with self._turn:
            self.tell(request)
            answer = await asyncio.to_thread(self._process.stdout.readline)
        if not answer:
            raise InputError("The process that starts kernels has ended. Its reason is above.")
        return int(answer)

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._process.communicate()


class ForkingProvisioner(LocalProvisioner):
    warm_parent: WarmParent

    @property
    def has_process(self) -> bool:
        return self.pid is not None

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        request = {
            "connection_file": cmd[cmd.index("-f") + 1],
            "environment": kwargs["env"],
            "cwd": kwargs["cwd"],
        }
        self.pid = await self.warm_parent.fork({**request, "scratch": kwargs["env"]["HOME"]})
        return self.connection_info

    async def poll(self) -> int | None:
        with contextlib.suppress(psutil.Error):
            if self.pid and psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE:
                return None
        return 1

    async def send_signal(self, signum: int) -> None:
        if self.pid:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signum)

    async def kill(self, restart: bool = False) -> None:
        if self.pid:
            await self.send_signal(signal.SIGKILL)
            self.warm_parent.tell({"end": self.pid})

    async def wait(self) -> int | None:
        self.pid = None
        return 1


class Launcher:
    def __init__(self, folder: Path, warm_parent: WarmParent | None) -> None:
        self.folder = folder
        self._warm_parent = warm_parent
        self._context = zmq.asyncio.Context()
        self._context.setsockopt(zmq.MAXMSGSIZE, limits.MESSAGE_BYTES)
        self._context.setsockopt(zmq.RCVHWM, 16)
        self._context.setsockopt(zmq.RECONNECT_IVL, 5)

    async def start(self, scratch: Path) -> AsyncKernelManager:
        """`scratch` is the one folder that the kernel may write to."""
        sockets = Path(tempfile.mkdtemp(dir=scratch, prefix="."))
        manager = AsyncKernelManager(
            context=self._context, connection_file=str(sockets / "kernel.json")
        )
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        spec = manager._kernel_spec = KernelSpec(argv=[*command, *_KERNEL_OPTIONS])
        if self._warm_parent:
            manager.transport, manager.ip, manager.cache_ports = "ipc", str(sockets / "k"), False
            provisioner = ForkingProvisioner(kernel_spec=spec, parent=manager)
            provisioner.warm_parent = self._warm_parent
            manager.provisioner = provisioner
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        await manager.start_kernel(cwd=str(scratch), env=clean_environment(scratch), **quiet)
        return manager

    async def end(self, manager: Any) -> None:
        if not self._warm_parent and manager.provisioner.pid:
            for process in limits.processes_of(manager.provisioner.pid):
                with contextlib.suppress(psutil.Error):
                    process.kill()
        await manager.shutdown_kernel(now=True)


@contextlib.contextmanager
def launching(
    exercises: Collection[str], imports: Collection[str], private: Collection[Path]
) -> Iterator[Launcher]:
    # A socket's path may be only about a hundred characters long, so TMPDIR will not always do.
    short = "/tmp" if CAN_FORK and len(tempfile.gettempdir()) > 40 else None
    with tempfile.TemporaryDirectory(prefix="dl-", dir=short, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        settings = {
            "exercises": sorted(exercises),
            "imports": sorted(imports),
            "folder": name,
            "options": _KERNEL_OPTIONS,
            "private": [str(path) for path in (*private, folder)],
        }
        parent = WarmParent(folder, settings) if CAN_FORK else None
        try:
            yield Launcher(folder, parent)
        finally:
            if parent:
                parent.close()
