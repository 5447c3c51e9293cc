"""Runs a notebook's cells so that one cell's hang, crash or greed costs no other cell."""

import asyncio
import contextlib
import json
import logging
import tempfile
import time
from collections.abc import Sequence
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


@dataclass
class Job:
    """One cell to run. `incident` says why it was stopped, if it was."""

    source: str
    is_check: bool
    outputs: list[Any] = field(default_factory=list)
    incident: str | None = None


def _is_ours(data: object) -> bool:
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
        if kind not in ("status", "execute_input"):
            self.received += len(str(msg["content"]))
            is_full = len(cell.outputs) >= _MAX_OUTPUTS or self.received > _MAX_CELL_CHARACTERS
            if is_full and (kind != "error" or len(cell.outputs) > _MAX_OUTPUTS):
                return None
        # Nearly all outputs are of two kinds whose shape is known, and validation is slow.
        if kind == "display_data" and _is_ours(data := msg["content"].get("data")):
            return cell.outputs.append(nbformat.NotebookNode(output_type=kind, data=data))
        if kind == "stream" and not self.clear_before_next_output:
            stream = {key: str(msg["content"].get(key)) for key in ("name", "text")}
            return cell.outputs.append(nbformat.NotebookNode(output_type=kind, **stream))
        return super().process_message(msg, cell, cell_index)


class _Kernel:
    def __init__(self, launcher: Launcher, scratch: Path) -> None:
        self._launcher = launcher
        self._scratch = scratch

    async def start(self, seed: str, exercises: Sequence[str]) -> None:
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
        opening = Job(f"{_GUARD}.start({seed!r}, {json.dumps(exercises)!r})", is_check=False)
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


async def execute(
    jobs: Sequence[Job], launcher: Launcher, seed: str, exercises: Sequence[str], seconds: float
) -> None:
    """Fill in each job's outputs. After a kernel is lost, a new one runs the sound cells again."""
    deadline = time.monotonic() + max(limits.NOTEBOOK_SECONDS, 10 * seconds)
    waiting = list(jobs)
    sound: list[Job] = []
    while waiting:
        with tempfile.TemporaryDirectory(
            dir=launcher.folder, ignore_cleanup_errors=True
        ) as scratch:
            kernel = _Kernel(launcher, Path(scratch))
            try:
                await kernel.start(seed, exercises)
                queue, sound = [*sound, *waiting], []
                while queue:
                    job = queue.pop(0)
                    limit = limits.CHECK_SECONDS if job.is_check else seconds
                    # Out of time, the rest get a moment each: enough for a definition or a check.
                    if job.incident or time.monotonic() > deadline:
                        limit = 10 if job.is_check else 1
                    if not await kernel.run(job, limit):
                        break
                    sound += [] if job.is_check else [job]
                waiting = queue
            finally:
                await kernel.end()
        if time.monotonic() > deadline + limits.NOTEBOOK_SECONDS:
            for job in waiting:
                job.incident = "It was not run, because earlier cells had used all of the time."
            return
