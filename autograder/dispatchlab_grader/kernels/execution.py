"""Runs a notebook's cells so that one cell's hang, crash or greed costs no other cell."""

import asyncio
import contextlib
import json
import logging
import math
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from typing import Any

import nbformat
from jupyter_client.session import json_unpacker
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

from dispatchlab.checking.report import RECEIPT_TYPE
from dispatchlab.errors import InputError
from dispatchlab_grader.kernels import limits
from dispatchlab_grader.kernels.launcher import Launcher

_GUARD = '__import__("importlib").import_module("dispatchlab_grader.kernels.guard")'
_WATCH_SECONDS = 0.5
_GRACE_SECONDS = 2
_START_SECONDS = 120
_MAX_OUTPUTS = 200
_MAX_CELL_CHARACTERS = 2_000_000

_quiet = logging.getLogger("dispatchlab.nbclient")
_quiet.disabled = True


@dataclass(eq=False)
class Job:
    """One cell to run. `incident` says why it was stopped, if it was."""

    source: str
    is_check: bool
    outputs: list[Any] = field(default_factory=list)
    incident: str | None = None


def _is_receipt(data: object) -> bool:
    return isinstance(data, dict) and RECEIPT_TYPE in data


def _without_date(packed: bytes) -> Any:
    """Parsing each header's date is a third of the cost of a message, and none is used."""
    part = json_unpacker(packed)
    if "msg_id" in part:
        part.pop("date", None)
    return part


class _Client(NotebookClient):
    received = 0

    def process_message(self, msg: Any, cell: Any, cell_index: int) -> Any:
        kind = msg["msg_type"]
        if kind.startswith("comm_"):
            return None
        if kind != "status":
            self.received += len(str(msg["content"]))
            is_full = len(cell.outputs) >= _MAX_OUTPUTS or self.received > _MAX_CELL_CHARACTERS
            if is_full and (kind != "error" or len(cell.outputs) > _MAX_OUTPUTS):
                return None
        # Nearly all outputs are of two kinds whose shape is known, and validation is slow.
        if kind == "display_data" and _is_receipt(data := msg["content"].get("data")):
            return cell.outputs.append(nbformat.NotebookNode(output_type=kind, data=data))
        if kind == "stream" and not self.clear_before_next_output:
            stream = {key: str(msg["content"].get(key)) for key in ("name", "text")}
            return cell.outputs.append(nbformat.NotebookNode(output_type=kind, **stream))
        return super().process_message(msg, cell, cell_index)


class _Kernel:
    def __init__(self, launcher: Launcher, scratch: Path) -> None:
        self._launcher = launcher
        self._scratch = scratch

    async def start(self, source: str) -> None:
        self._manager: Any = await self._launcher.start(self._scratch)
        notebook = nbformat.NotebookNode(cells=[None], metadata={})
        self._client = _Client(
            notebook, self._manager, allow_errors=True, record_timing=False, timeout=None,
            log=_quiet,
        )  # fmt: skip
        self._client.kc = channels = self._manager.client(context=self._manager.context)
        channels.allow_stdin = False
        channels.session.unpack = _without_date
        channels.start_channels(stdin=False, hb=False, control=False)
        await self._until_listening(channels)
        opening = Job(source, is_check=False)
        await self.run(opening, _START_SECONDS)
        if opening.outputs:
            raise InputError(f"A kernel could not be prepared: {opening.outputs[-1]}")

    async def _until_listening(self, channels: Any) -> None:
        """The library's own wait always ends with a pause, longer than the rest of a start."""
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline and await self._manager.is_alive():
            with contextlib.suppress(Empty):
                # ipykernel greets each new subscriber, and from then on no output is missed.
                await channels.iopub_channel.get_msg(timeout=_WATCH_SECONDS)
                return
        raise InputError("A kernel did not start. Can `python -m ipykernel` run here?")

    async def run(self, job: Job, seconds: float) -> bool:
        """Returns whether the kernel is fit for another cell."""
        source = f"{_GUARD}.before_check()\n{job.source}" if job.is_check else job.source
        cell = nbformat.NotebookNode(cell_type="code", source=source, metadata={}, outputs=[])
        self._client.received = 0
        running = asyncio.ensure_future(
            self._client.async_execute_cell(cell, 0, store_history=False)
        )
        is_fit, incident = await self._watch(running, seconds)
        if not running.done():
            running.cancel()
        with contextlib.suppress(Exception, asyncio.CancelledError):
            await running
        if is_fit and any(
            "MemoryError" in str(o.get("evalue", "")) + o.get("ename", "") for o in cell.outputs
        ):
            is_fit, incident = (
                False,
                f"It asked for more than {limits.MEMORY_BYTES // 2**30} GB of memory.",
            )
        job.outputs, job.incident = cell.outputs, incident
        if incident:
            stopped = {"ename": "CellStopped", "evalue": incident, "traceback": [incident]}
            job.outputs.append(nbformat.v4.new_output("error", **stopped))
        return is_fit

    async def _watch(self, running: asyncio.Future[Any], seconds: float) -> tuple[bool, str | None]:
        deadline, incident = time.monotonic() + seconds, None
        while not (await asyncio.wait([running], timeout=_WATCH_SECONDS))[0]:
            if not await self._manager.is_alive():
                return False, "It ended the kernel."
            if excess := limits.exceeded(self._manager.provisioner.pid, self._scratch):
                return False, excess
            if time.monotonic() > deadline:
                if incident:
                    return False, incident
                # An interrupt keeps what the cell had defined, as it does under stock nbgrader.
                incident = f"It ran for more than {seconds:g} seconds."
                deadline += _GRACE_SECONDS
                await self._manager.interrupt_kernel()
        if error := running.exception():
            is_dead = isinstance(error, DeadKernelError)
            return False, "It ended the kernel." if is_dead else "It sent output that is not valid."
        return True, incident

    async def end(self) -> None:
        if hasattr(self, "_client") and self._client.kc is not None:
            channels: Any = self._client.kc
            channels.shell_channel.stop()
            channels.iopub_channel.stop()
        if hasattr(self, "_manager"):
            await self._launcher.end(self._manager)


class Runner:
    """Runs one submission's cells, on as many kernels as it takes, within one allowance of time."""

    def __init__(
        self, launcher: Launcher, seed: str, exercises: Sequence[str], cell_seconds: float
    ) -> None:
        self._launcher = launcher
        self._opening = f"{_GUARD}.start({seed!r}, {json.dumps(exercises)!r})"
        self._cell_seconds = cell_seconds
        self._deadline = time.monotonic() + max(limits.NOTEBOOK_SECONDS, 10 * cell_seconds)

    async def run(self, jobs: Sequence[Job], *, lost_checks: float = math.inf) -> list[Job]:
        """Fill in each job's outputs. After a kernel is lost, a new one runs the sound cells again.

        Once `lost_checks` checks have gone down with their kernels, it returns the jobs left.
        """
        waiting = list(jobs)
        sound: list[Job] = []
        while waiting and lost_checks:
            if time.monotonic() > self._deadline + limits.NOTEBOOK_SECONDS:
                for job in waiting:
                    job.incident = "It was not run, because earlier cells had used all of the time."
                return []
            async with self._kernel() as kernel:
                waiting, sound = [*sound, *waiting], []
                while waiting:
                    job = waiting.pop(0)
                    if not await kernel.run(job, self._seconds_for(job)):
                        lost_checks -= job.is_check
                        break
                    sound += [] if job.is_check else [job]
        return waiting

    def _seconds_for(self, job: Job) -> float:
        # Out of time, the rest get a moment each: enough for a definition or a check.
        if job.incident or time.monotonic() > self._deadline:
            return 10 if job.is_check else 1
        return limits.CHECK_SECONDS if job.is_check else self._cell_seconds

    @contextlib.asynccontextmanager
    async def _kernel(self) -> AsyncIterator[_Kernel]:
        folder = self._launcher.folder
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
            kernel = _Kernel(self._launcher, Path(scratch))
            try:
                await kernel.start(self._opening)
                yield kernel
            finally:
                await kernel.end()
