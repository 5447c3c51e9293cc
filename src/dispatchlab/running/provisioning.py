"""Makes jupyter_client's kernel managers, and lets one get its kernel from the warm parent."""

import contextlib
import os
import signal
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from dispatchlab.running import usage
from dispatchlab.running.warm_parent_link import WarmParent


class _OneCommand(KernelSpecManager):
    """A list of kernels in which every name stands for the same command."""

    command: list[str]

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        return KernelSpec(argv=list(self.command))


class _ForkingProvisioner(LocalProvisioner):
    """A provisioner whose kernel is a child of the warm parent, and not of this process."""

    warm_parent: WarmParent
    scratch: Path

    @property
    def has_process(self) -> bool:
        return self.pid is not None

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        request = {
            "connection_file": cmd[cmd.index("-f") + 1],
            "environment": kwargs["env"],
            "cwd": kwargs["cwd"],
            "scratch": str(self.scratch),
        }
        self.pid = await self.warm_parent.fork(request)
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


def kernel_manager(kernel: str | list[str], context: Any, sockets: Path) -> AsyncKernelManager:
    """Make the manager of a kernel, given by its installed name or by its command."""
    manager = AsyncKernelManager(context=context, connection_file=str(sockets / "kernel.json"))
    if isinstance(kernel, str):
        manager.kernel_name = kernel
    else:
        manager.kernel_spec_manager = kernels = _OneCommand()
        kernels.command = kernel
    return manager


def fork_from(
    parent: WarmParent, manager: AsyncKernelManager, scratch: Path, sockets: Path
) -> None:
    """Have a manager fork its kernel, and talk to it through sockets that are files."""
    manager.transport, manager.ip, manager.cache_ports = "ipc", str(sockets / "k"), False
    provisioner = _ForkingProvisioner(kernel_spec=manager.kernel_spec, parent=manager)
    provisioner.warm_parent, provisioner.scratch = parent, scratch
    manager.provisioner = provisioner


async def end_kernel(manager: Any) -> None:
    """Kill a kernel and all that it started."""
    if not isinstance(manager.provisioner, _ForkingProvisioner) and manager.provisioner.pid:
        for process in usage.processes_of(manager.provisioner.pid):
            with contextlib.suppress(psutil.Error):
                process.kill()
    await manager.shutdown_kernel(now=True)
