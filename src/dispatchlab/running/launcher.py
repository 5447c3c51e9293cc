"""Starts kernels: forked from a warm parent and confined on Linux, and ordinary ones elsewhere."""

import contextlib
import errno
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dispatchlab.errors import InputError
from dispatchlab.lessons.cells import is_code, role_of, source_of
from dispatchlab.lessons.handout import Handout
from dispatchlab.running import limits
from dispatchlab.running.conditions import Conditions
from dispatchlab.running.warm_parent_link import WarmParent
from dispatchlab.transcript import JsonObject

if TYPE_CHECKING:
    from jupyter_client.manager import AsyncKernelManager

    from dispatchlab.running.kernel import Kernel

CAN_FORK = sys.platform == "linux"
_FULL_BELOW_BYTES = 2**20
_KERNEL_OPTIONS = (
    "--HistoryManager.enabled=False", "--InteractiveShell.colors=nocolor",
    "--InteractiveShell.xmode=Minimal", "--IPKernelApp.capture_fd_output=False",
    f"--IPKernelApp.kernel_class={__package__}.ipykernel_internals.Kernel",
    f"--IPKernelApp.outstream_class={__package__}.ipykernel_internals.Stream",
)  # fmt: skip
_KERNEL_COMMAND = (sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}")
# Each of these takes far longer to import than a kernel takes to start.
_SLOW_IMPORTS = {
    "anthropic": "anthropic",
    "dispatchlab.evals": "dispatchlab.shop.world",
    "matplotlib": "matplotlib.pyplot",
    "mcp": "mcp",
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
}


class Launcher:
    """The source of kernels for one command. `folder` is a temporary one for all of their files."""

    def __init__(self, folder: Path, warm_parent: WarmParent | None) -> None:
        self.folder = folder
        self._warm_parent = warm_parent
        self._context: Any = None

    def expect_checks(self) -> None:
        """Start to load what any check needs, while it is not yet known which will run."""
        if self._warm_parent:
            self._warm_parent.tell({"libraries": True})

    def warm_up(self, handouts: Collection[Handout]) -> None:
        """Load, once for all kernels, the checks and the slow imports of these notebooks."""
        exercises = {exercise for handout in handouts for exercise in handout.exercise_ids}
        code = "\n".join(source_of(cell) for handout in handouts for cell in _that_run(handout))
        words = (word for word in _SLOW_IMPORTS if re.search(rf"\b{word}\b", code))
        imports = [_SLOW_IMPORTS[word] for word in words]
        if self._warm_parent:
            self._warm_parent.tell({"exercises": sorted(exercises), "imports": imports})

    @contextlib.asynccontextmanager
    async def kernel(self, conditions: Conditions) -> AsyncIterator[tuple["Kernel", Path]]:
        """Give a new kernel, and its working folder."""
        # Imported only now, so that the warm parent is already loading on another core.
        from dispatchlab.running.kernel import Kernel

        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            folder = scratch / "work" / conditions.desk.name
            conditions.desk.lay_out(folder)
            kernel = Kernel(await self._start(conditions, scratch, folder), scratch)
            try:
                if conditions.other_kernel:
                    await kernel.until_ready()
                else:
                    await kernel.prepare(list(conditions.exercises))
                yield kernel, folder
            finally:
                await kernel.end()
            # A cell that could not write its file would be marked wrong, though it is not.
            if shutil.disk_usage(self.folder).free < _FULL_BELOW_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.folder.parent))

    async def _start(
        self, conditions: Conditions, scratch: Path, cwd: Path
    ) -> "AsyncKernelManager":
        """Start a kernel. If it is confined, `scratch` is the one folder that it may write to."""
        from dispatchlab.running.provisioning import fork_from, kernel_manager

        sockets = Path(tempfile.mkdtemp(dir=scratch, prefix="."))
        kernel = conditions.other_kernel or [*_KERNEL_COMMAND, *_KERNEL_OPTIONS]
        manager = kernel_manager(kernel, self._zmq_context(), sockets)
        if self._warm_parent and conditions.is_isolated and not conditions.other_kernel:
            fork_from(self._warm_parent, manager, scratch, sockets)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        await manager.start_kernel(cwd=str(cwd), env=conditions.environment(scratch), **quiet)
        return manager

    def close(self) -> None:
        # Left to the garbage collector, a socket of a run that was cut short would block for ever.
        if self._context is not None:
            self._context.destroy(linger=0)

    def _zmq_context(self) -> Any:
        import zmq.asyncio

        if self._context is None:
            self._context = zmq.asyncio.Context()
            self._context.setsockopt(zmq.MAXMSGSIZE, limits.MESSAGE_BYTES)
            self._context.setsockopt(zmq.LINGER, 0)
            self._context.setsockopt(zmq.RCVHWM, 16)
            self._context.setsockopt(zmq.RECONNECT_IVL, 5)
        return self._context


def _that_run(handout: Handout) -> list[JsonObject]:
    code = filter(is_code, handout.cells)
    return [cell for cell in code if handout.is_plain or role_of(cell) == "given"]


@contextlib.contextmanager
def launching(private: Collection[Path] = ()) -> Iterator[Launcher]:
    """Give a launcher whose confined kernels cannot read the `private` paths."""
    # A socket's path may be only about a hundred characters long, so TMPDIR will not always do.
    short = "/tmp" if CAN_FORK and len(tempfile.gettempdir()) > 40 else None
    with tempfile.TemporaryDirectory(prefix="dl-", dir=short, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        parent = WarmParent(folder, _KERNEL_OPTIONS, [*private, folder]) if CAN_FORK else None
        try:
            with contextlib.closing(Launcher(folder, parent)) as launcher:
                yield launcher
        finally:
            if parent:
                parent.close()


def default_jobs() -> int:
    """Say how many kernels to run at a time. Two more than the cores keeps them all busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) + 2


def other_kernel_for(name: str, language: str) -> str:
    """Give the name of the kernel that a notebook asks for, or "" if this Python will serve."""
    from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

    try:
        spec = KernelSpecManager().get_kernel_spec(name)
    except NoSuchKernel:
        if (language or name or "python").lower().startswith("python"):
            return ""
        raise InputError(
            f"The kernel {name!r} is not installed. `jupyter kernelspec list` shows those that are."
        ) from None
    program = Path(spec.argv[0])
    # A bare `python` is taken to mean this one, as jupyter_client takes it.
    is_here = program.parent in (Path(), Path(sys.executable).parent)
    is_ipykernel = program.name.startswith("python") and "ipykernel_launcher" in spec.argv
    return "" if is_here and is_ipykernel and not spec.env else name
